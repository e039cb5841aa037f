//go:build unix

package servertest

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// An Instance is a MySQL server. Its root needs no password.
type Instance struct {
	folder
	process *process
}

// NewInstance makes an instance, but does not start it.
func (i Installation) NewInstance(ctx context.Context) (*Instance, error) {
	f, err := i.fresh(ctx, func(f folder) error {
		return f.run(context.WithoutCancel(ctx), "", f.program("mysqld"), append(f.mysqlOptions(), "--initialize-insecure")...)
	})
	return &Instance{folder: f}, err
}

// mysqlOptions keep a server small and quick.
func (f folder) mysqlOptions() []string {
	options := []string{
		"--no-defaults", "--basedir=" + f.Dir, "--datadir=" + f.data(), "--socket=" + f.socket(), "--skip-networking", "--loose-mysqlx=OFF",
		"--secure-file-priv=NULL", "--skip-log-bin", "--performance-schema=OFF", "--innodb-buffer-pool-size=32M", "--innodb-log-file-size=8M",
		"--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0",
	}
	if f.Major < 800 { // this build does not find its own messages
		options = append(options, "--lc-messages-dir="+filepath.Join(f.Dir, "share/mysql"))
	}
	return options
}

func (f folder) socket() string { return filepath.Join(f.Home, "mysql.sock") }

func (m *Instance) logPath() string { return filepath.Join(m.Home, "mysql-error.log") }

// DSN returns the connection string for a login, which is USER or USER:PASSWORD.
func (m *Instance) DSN(login string) string { return login + "@unix(" + m.socket() + ")/" }

// Start starts the server and waits for it.
func (m *Instance) Start(ctx context.Context, options ...string) (err error) {
	cmd := m.command(context.WithoutCancel(ctx), m.program("mysqld"), slices.Concat(m.mysqlOptions(), options)...)
	m.process, err = launch(cmd, m.logPath(), func() bool { return m.greets(ctx) || ctx.Err() != nil })
	return err
}

// greets reports whether the server answers. It listens earlier, while it is still upgrading.
func (m *Instance) greets(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", m.socket())
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	_, err = conn.Read(make([]byte, 1))
	return err == nil
}

// Run gives a script to the mysql client, as root, and stops at its first error.
func (m *Instance) Run(ctx context.Context, script string) error {
	return m.run(ctx, script, m.program("mysql"), "--no-defaults", "--comments", "--default-character-set=utf8mb4", "-uroot", "-S", m.socket())
}

// Remove stops the server and deletes its files.
func (m *Instance) Remove() {
	m.process.stop(syscall.SIGKILL)
	_ = os.RemoveAll(m.Home)
}

// Upgrade stops the server and starts a newer one on a copy of its data. The old one can be started again.
func (m *Instance) Upgrade(ctx context.Context, to Installation, options ...string) Outcome {
	m.process.stop(syscall.SIGTERM)
	f, err := m.clone(ctx, to)
	upgraded := &Instance{folder: f}
	defer upgraded.Remove()
	if err == nil {
		err = upgraded.Start(ctx, options...)
	}
	return Outcome{err, readLogs(upgraded.logPath())}
}
