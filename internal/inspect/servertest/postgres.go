//go:build unix

package servertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Cluster is a PostgreSQL server. Its superuser, postgres, needs no password on the socket.
type Cluster struct {
	folder
	// Port is part of the socket's name, and the TCP port if the settings have it listen.
	Port    int
	process *process
}

// NewCluster makes a cluster with lines added to its postgresql.conf, but does not start it.
func (i Installation) NewCluster(ctx context.Context, settings ...string) (*Cluster, error) {
	f, err := i.fresh(ctx, func(f folder) error {
		args := []string{"-D", f.data(), "-U", "postgres", "-E", "UTF8", "--locale=C", "--auth-local=trust", "--auth-host=md5", "-N"}
		if i.Major >= 1800 {
			args = append(args, "--no-data-checksums") // as in the older versions
		}
		return f.run(context.WithoutCancel(ctx), "", f.program("initdb"), args...)
	})
	if err != nil {
		return nil, err
	}
	c := &Cluster{folder: f, Port: 5432}
	common := "listen_addresses = ''\nfsync = off\nfull_page_writes = off\nautovacuum = off\nshared_buffers = 32MB\n"
	return c, c.WriteFile("postgresql.conf", []byte(common+strings.Join(settings, "\n")+"\n"))
}

// DSN returns the connection string for a user.
func (c *Cluster) DSN(user string) string {
	return fmt.Sprintf("host=%s port=%d user=%s dbname=postgres sslmode=disable", c.Home, c.Port, user)
}

// Start starts the server and waits for it.
func (c *Cluster) Start(ctx context.Context) (err error) {
	cmd := c.command(context.WithoutCancel(ctx), c.program("postgres"), "-D", c.data(), "-k", c.Home, "-p", fmt.Sprint(c.Port))
	c.process, err = launch(cmd, filepath.Join(c.Home, "server.out"), func() bool {
		conn, err := pgconn.Connect(ctx, c.DSN("postgres"))
		return err == nil && conn.Close(ctx) == nil || ctx.Err() != nil
	})
	return err
}

// Run gives a script to psql, as the superuser, and stops at its first error.
func (c *Cluster) Run(ctx context.Context, script string) error {
	return c.run(ctx, script, c.program("psql"), "-X", "-q", "-v", "ON_ERROR_STOP=1", c.DSN("postgres"))
}

// Remove stops the server and deletes its files.
func (c *Cluster) Remove() {
	c.process.stop(syscall.SIGQUIT)
	_ = os.RemoveAll(c.Home)
}

// Upgrade stops the server and runs pg_upgrade into a new cluster. The old one can be started again.
func (c *Cluster) Upgrade(ctx context.Context, to *Cluster) Outcome {
	c.process.stop(syscall.SIGINT)
	args := []string{"-U", "postgres", "--retain", "-b", c.program(""), "-B", to.program(""), "-d", c.data(), "-D", to.data()}
	if to.Major >= 1500 {
		args = append(args, "--no-sync")
	}
	err := to.run(ctx, "", to.program("pg_upgrade"), args...)
	output := filepath.Join(to.data(), "pg_upgrade_output.d", "*")
	return Outcome{err, readLogs(to.Home+"/*.log", to.Home+"/*.txt", output+"/log/*.log", output+"/*.txt")}
}
