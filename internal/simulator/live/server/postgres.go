package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Cluster is a PostgreSQL server. Its superuser, postgres, logs in on the socket alone, with no password.
type Cluster struct {
	folder
	process *process
}

const clientAuthentication = `local all all trust
local replication all trust
host all all 127.0.0.1/32 md5
host replication all 127.0.0.1/32 md5
`

// NewCluster makes an empty cluster with settings for Configure, but does not start it.
func (w *Workspace) NewCluster(ctx context.Context, i Installation, settings ...string) (*Cluster, error) {
	args := []string{"-U", "postgres", "-E", "UTF8", "--locale=C", "--auth=trust", "-N"}
	if i.AtLeast(18) {
		args = append(args, "--no-data-checksums") // as in the older versions
	}
	f, err := w.fresh(ctx, i, "initdb", append(args, "-D")...)
	if err == nil {
		err = f.WriteFile("pg_hba.conf", []byte(clientAuthentication))
	}
	if err != nil {
		return nil, err
	}
	c := &Cluster{folder: f}
	return c, c.Configure(settings...)
}

// Configure replaces postgresql.conf with a few lines that keep a server small and quick, and then
// the given ones. A server that is running reads it again.
func (c *Cluster) Configure(settings ...string) error {
	const small = "fsync = off\nautovacuum = off\nshared_buffers = 32MB\n"
	if err := c.WriteFile("postgresql.conf", []byte(small+strings.Join(settings, "\n")+"\n")); err != nil || !c.Running() {
		return err
	}
	return c.process.cmd.Process.Signal(syscall.SIGHUP)
}

// Knows reports whether this version has a parameter.
func (c *Cluster) Knows(ctx context.Context, parameter string) bool {
	return c.run(ctx, "", c.Program("postgres"), "-D", c.data(), "--config-file="+os.DevNull, "-C", parameter) == nil
}

// DSN returns the connection string for a user on the socket.
func (c *Cluster) DSN(user string) string {
	return fmt.Sprintf("host=%s port=%d user=%s dbname=postgres sslmode=disable", Quote(c.Home), c.Port, user)
}

// Quote writes text as a value for a connection string or for postgresql.conf.
func Quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`).Replace(text) + "'"
}

// Running reports whether the server has been started, and has not stopped since.
func (c *Cluster) Running() bool { return c.process.running() }

// Start starts the server and waits for it.
func (c *Cluster) Start(ctx context.Context) (err error) {
	cmd := c.command(context.WithoutCancel(ctx), c.Program("postgres"), "-D", c.data(), "-k", c.Home, "-h", "127.0.0.1", "-p", strconv.Itoa(c.Port))
	c.process, err = launch(ctx, cmd, filepath.Join(c.Home, "server.out"), func() bool {
		conn, err := pgconn.Connect(ctx, c.DSN("postgres"))
		return err == nil && conn.Close(ctx) == nil
	})
	return err
}

// Stop ends the sessions, and shuts the server down cleanly.
func (c *Cluster) Stop(ctx context.Context) error { return c.process.stop(ctx, syscall.SIGINT) }

// Run gives a script to psql, as the superuser, and stops at its first error.
func (c *Cluster) Run(ctx context.Context, script string) error {
	return c.RunAs(ctx, "postgres", "postgres", script)
}

// RunAs is Run for another user and database.
func (c *Cluster) RunAs(ctx context.Context, user, database, script string) error {
	return c.run(ctx, script, c.Program("psql"), "-X", "-q", "-v", "ON_ERROR_STOP=1", "-f", "-", c.DSN(user)+" dbname="+Quote(database))
}

// Copy returns a physical copy, which has not been started. Options go to pg_basebackup, which
// copies a server that is running.
func (c *Cluster) Copy(ctx context.Context, options ...string) (*Cluster, error) {
	if !c.Running() {
		f, err := c.clone(ctx, c.Installation)
		return &Cluster{folder: f}, err
	}
	f, err := c.workspace.newFolder(c.Installation)
	if c.AtLeast(10) {
		options = append(options, "--no-sync")
	}
	if err == nil {
		err = f.run(ctx, "", f.Program("pg_basebackup"), append(options, "-D", f.data(), "-X", "stream", "-c", "fast", "-h", c.Home, "-p", strconv.Itoa(c.Port), "-U", "postgres")...)
	}
	return &Cluster{folder: f}, err
}

// Upgrade stops the server and runs pg_upgrade into a new cluster. The old one can be started again.
func (c *Cluster) Upgrade(ctx context.Context, to *Cluster) Outcome {
	if err := c.Stop(ctx); err != nil {
		return Outcome{Err: err}
	}
	args := []string{"-U", "postgres", "--retain", "-b", c.Program(""), "-B", to.Program(""), "-d", c.data(), "-D", to.data()}
	if to.AtLeast(15) {
		args = append(args, "--no-sync")
	}
	err := to.run(ctx, "", to.Program("pg_upgrade"), args...)
	if ctx.Err() != nil {
		stopStrays(c.folder, to.folder)
	}
	const output = "data/pg_upgrade_output.d/*"
	return Outcome{err, readLogs(to.Home, "*.log", "*.txt", output+"/log/*.log", output+"/*.txt")}
}

// stopStrays stops the servers that a killed pg_upgrade had started, which are not among its children.
func stopStrays(folders ...folder) {
	time.Sleep(300 * time.Millisecond) // one that has only just started has yet to write its file
	for _, f := range folders {
		_ = f.run(context.Background(), "", f.Program("pg_ctl"), "stop", "-m", "immediate", "-D", f.data()) // most are not running
	}
}

// Remove stops the server and deletes its files.
func (c *Cluster) Remove() {
	_ = c.process.stop(context.Background(), syscall.SIGQUIT)
	_ = os.RemoveAll(c.Home)
}

// Promote ends a standby's recovery, and waits until it takes writes.
func (c *Cluster) Promote(ctx context.Context) error {
	return c.run(ctx, "", c.Program("pg_ctl"), "promote", "-w", "-D", c.data())
}
