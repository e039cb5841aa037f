package live

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// An Endpoint is a loopback port that stands for a DNS name: it leads to whichever server has the
// name now, and refuses connections while none does. It is not safe for concurrent use.
type Endpoint struct {
	Port int
	// NoSubscribers drops PostgreSQL's logical replication connections. Everything comes from
	// loopback, so that is how another server is told from the application.
	NoSubscribers bool
	target        string
	// disconnect closes the listener and every connection, and waits for that.
	disconnect func()
}

// NewEndpoint returns an endpoint that leads nowhere yet.
func NewEndpoint() (*Endpoint, error) {
	port, err := server.FreePort()
	return &Endpoint{Port: port}, err
}

// LeadTo points the endpoint at a server's address, or nowhere if that is empty. Connections to any other server are dropped.
func (e *Endpoint) LeadTo(target string) error {
	if target == e.target {
		return nil
	}
	if e.target != "" {
		e.disconnect()
	}
	if e.target = ""; target == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", server.Address(e.Port))
	if err != nil {
		cancel()
		return err
	}
	var running sync.WaitGroup
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if e.NoSubscribers {
				client = noSubscriber{client}
			}
			running.Go(func() { relay(ctx, client, target) })
		}
	})
	e.target, e.disconnect = target, func() {
		_ = listener.Close()
		cancel()
		running.Wait()
	}
	return nil
}

// A noSubscriber is a connection that ends at the startup message of a subscriber.
type noSubscriber struct{ net.Conn }

func (c noSubscriber) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if bytes.Contains(p[:n], []byte("\x00replication\x00database\x00")) {
		return 0, io.EOF
	}
	return n, err
}

// relay copies both ways until either side, or ctx, ends.
func relay(ctx context.Context, client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	database, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = database.Close() }()
	ended := make(chan struct{}, 2)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // any error ends the connection, as the end of its data does
		ended <- struct{}{}
	}
	go pass(database, client)
	go pass(client, database)
	select {
	case <-ended:
	case <-ctx.Done():
	}
}
