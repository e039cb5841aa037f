package server

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// An Instance is a MySQL server. Its root logs in on the socket alone, with no password.
type Instance struct {
	folder
	process *process
}

// NewInstance makes an empty instance, but does not start it. Options are for what cannot be
// changed afterwards, such as lower_case_table_names.
func (w *Workspace) NewInstance(ctx context.Context, i Installation, options ...string) (*Instance, error) {
	f, err := w.fresh(ctx, i, "mysqld", slices.Concat(i.mysqlOptions(), options, []string{"--skip-log-bin", "--initialize-insecure", "--datadir"})...)
	if err != nil {
		return nil, err
	}
	m := &Instance{folder: f}
	return m, m.forgetUUID()
}

// mysqlOptions keep a server small and quick. A commit still reaches the operating system, so a copy of the files has it.
func (i Installation) mysqlOptions() []string {
	options := []string{
		"--no-defaults", "--basedir=" + i.Dir, "--secure-file-priv=NULL", "--performance-schema=OFF", "--sync-binlog=0",
		"--innodb-buffer-pool-size=32M", "--innodb-log-file-size=8M", "--innodb-flush-method=nosync", "--innodb-doublewrite=0",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-use-native-aio=0",
	}
	if !i.AtLeast(8) { // this build does not find its own messages
		return append(options, "--lc-messages-dir="+filepath.Join(i.Dir, "share/mysql"))
	}
	return append(options, "--loose-mysqlx=OFF")
}

// forgetUUID has the server choose a new one. Two that share one cannot replicate.
func (m *Instance) forgetUUID() error { return m.RemoveFile("auto.cnf") }

// Socket returns the path of the server's socket.
func (m *Instance) Socket() string { return filepath.Join(m.Home, "mysql.sock") }

const errorLog = "mysql-error.log"

// DSN returns the connection string for a login, which is USER or USER:PASSWORD, on the socket.
func (m *Instance) DSN(login string) string { return login + "@unix(" + m.Socket() + ")/" }

// OptionsOf returns the names of the options that an installation's server takes, such as max-connections.
func (m *Instance) OptionsOf(ctx context.Context, i Installation) ([]string, error) {
	help, err := m.command(ctx, i.Program("mysqld"), append(i.mysqlOptions(), "--datadir="+m.Home, "--verbose", "--help")...).Output()
	_, table, _ := strings.Cut(string(help), "\n-----")
	var names []string
	for line := range strings.Lines(table) {
		name, _, _ := strings.Cut(line, " ")
		names = append(names, name)
	}
	return names, err
}

// Running reports whether the server has been started, and has not stopped since.
func (m *Instance) Running() bool { return m.process.running() }

// Start starts the server and waits for it. No option can move its files, or have it listen elsewhere.
func (m *Instance) Start(ctx context.Context, options ...string) (err error) {
	place := []string{"--datadir=" + m.data(), "--socket=" + m.Socket(), "--bind-address=127.0.0.1", "--port=" + strconv.Itoa(m.Port), "--skip-name-resolve"}
	cmd := m.command(context.WithoutCancel(ctx), m.Program("mysqld"), slices.Concat(m.mysqlOptions(), options, place)...)
	m.process, err = launch(ctx, cmd, filepath.Join(m.Home, errorLog), func() bool { return m.greets(ctx) })
	return err
}

// greets reports whether the server answers. It listens earlier, while it is still upgrading.
func (m *Instance) greets(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", m.Socket())
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = conn.Read(make([]byte, 1))
	return err == nil
}

// Stop ends the sessions, and shuts the server down cleanly.
func (m *Instance) Stop(ctx context.Context) error { return m.process.stop(ctx, syscall.SIGTERM) }

// Run gives a script to the mysql client, as root, and stops at its first error.
func (m *Instance) Run(ctx context.Context, script string) error {
	return m.RunAs(ctx, script, "--user=root")
}

// RunAs is Run with the client's options for another login or database.
func (m *Instance) RunAs(ctx context.Context, script string, login ...string) error {
	return m.run(ctx, script, m.Program("mysql"), append([]string{"--no-defaults", "--comments", "--default-character-set=utf8mb4", "-S", m.Socket()}, login...)...)
}

// Copy returns a physical copy, which has not been started. A server that is running is paused
// meanwhile, so the copy is what a crash would have left, as a storage snapshot is.
func (m *Instance) Copy(ctx context.Context) (*Instance, error) {
	if m.Running() {
		if err := m.process.cmd.Process.Signal(pauseSignal); err != nil {
			return nil, err
		}
		defer func() { _ = m.process.cmd.Process.Signal(resumeSignal) }()
	}
	f, err := m.clone(ctx, m.Installation)
	if err != nil {
		return nil, err
	}
	c := &Instance{folder: f}
	return c, c.forgetUUID()
}

// Upgrade stops the server and starts a newer one, on the same port, on a copy of its data. If that
// fails there is no new instance, and the old one can be started again.
func (m *Instance) Upgrade(ctx context.Context, to Installation, options ...string) (*Instance, Outcome) {
	if err := m.Stop(ctx); err != nil {
		return nil, Outcome{Err: err}
	}
	f, err := m.clone(ctx, to)
	upgraded := &Instance{folder: f}
	if upgraded.Port = m.Port; err == nil {
		err = upgraded.Start(ctx, options...)
	}
	outcome := Outcome{errors.Join(err, ctx.Err()), readLogs(upgraded.Home, errorLog)}
	if outcome.Err != nil {
		upgraded.Remove()
		return nil, outcome
	}
	return upgraded, outcome
}

// Remove stops the server and deletes its files.
func (m *Instance) Remove() {
	_ = m.process.stop(context.Background(), syscall.SIGKILL)
	_ = os.RemoveAll(m.Home)
}
