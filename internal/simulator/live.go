package simulator

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stepup-rds/stepup/internal/simulator/live"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// Servers says where the real servers of live databases come from.
type Servers struct {
	// Engines is the folder of installations, such as postgresql-13 and mysql-8.0.
	Engines string
	// SetupDir is the folder that the paths of setup files start from.
	SetupDir string
	// Workspace, if set, is shared with other simulators, which then start faster.
	Workspace *server.Workspace
}

// A host runs the servers of one account. Its fields are guarded by the account's lock.
type host struct {
	Servers
	clock *Clock
	// ctx ends with Close, and running counts what must end before that returns.
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	ownsWorkspace bool
	machines      []*machine
	endpoints     map[endpointName]*endpoint
}

// Start is New with a real server behind each live database. It returns once they are running and
// set up. Close stops them, and removes their files.
func Start(ctx context.Context, s Scenario, clock *Clock, servers Servers) (*RDS, error) {
	b, err := newBuilder(s, clock.Now)
	if err != nil {
		return nil, err
	}
	if len(b.live) > 0 {
		b.host = &host{Servers: servers, clock: clock, endpoints: map[endpointName]*endpoint{}}
		b.host.ctx, b.host.stop = context.WithCancel(context.WithoutCancel(ctx))
		if err := b.createServers(ctx); err != nil {
			b.Close()
			return nil, err
		}
		defer b.host.running.Go(b.keepTime)
	}
	return b.finish(), nil
}

// IsLive reports whether any of the scenario's databases is live.
func (s Scenario) IsLive() bool {
	b, err := newBuilder(s, time.Now)
	return err == nil && len(b.live) > 0
}

func (b *builder) createServers(ctx context.Context) (err error) {
	h := b.host
	// Whatever is missing is reported before any server starts.
	var creations []func(context.Context) error
	for _, spec := range b.live {
		db := spec.db
		installation, errInstallation := b.installation(db.engine, db.version)
		setup, errSetup := readSetup(h.SetupDir, spec.Setup)
		if err := cmp.Or(errInstallation, errSetup); err != nil {
			return fmt.Errorf("%s is live, but %w", db.id, err)
		}
		db.machine = h.newMachine(new(queue))
		parameters := b.parametersOf(db)
		creations = append(creations, func(ctx context.Context) error {
			if err := db.machine.Create(ctx, h.Workspace, installation, parameters, setup); err != nil {
				return fmt.Errorf("%s: %w", db.id, err)
			}
			db.machine.address = db.machine.Address()
			return nil
		})
	}
	if h.ownsWorkspace = h.Workspace == nil; h.ownsWorkspace {
		if h.Workspace, err = server.NewWorkspace(); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(4)
	for _, create := range creations {
		group.Go(func() error { return create(ctx) })
	}
	return group.Wait()
}

func readSetup(dir, name string) (live.Script, error) {
	if name == "" {
		return live.Script{}, nil
	}
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return live.Script{}, fmt.Errorf("its setup file cannot be read (%w): give the path from the scenario's folder", err)
	}
	if before, _, found := bytes.Cut(data, []byte{0}); found { // psql would skip the rest of the line without a word
		return live.Script{}, fmt.Errorf("its setup file %s has a NUL character on line %d: remove it, or save the file as UTF-8", name, bytes.Count(before, []byte("\n"))+1)
	}
	return live.Script{Name: name, Text: string(data)}, nil
}

// installation finds the programs for a version. One installation stands for every minor of its major.
func (r *RDS) installation(engine, version string) (server.Installation, error) {
	return server.Find(r.host.Engines, pick(isPostgres(engine), server.PostgreSQL, server.MySQL), majorOf(engine, version))
}

// CheckInstalled returns an error if the database is live and its server could not run the version.
func (r *RDS) CheckInstalled(name, version string) error {
	defer r.lock()()
	db := first(r.databases, func(db *database) bool { return db.machine != nil && db.goesBy(name) })
	if db == nil {
		return nil
	}
	return r.checkInstalled(db, version)
}

func (r *RDS) checkInstalled(db *database, version string) error {
	if db.machine == nil {
		return nil
	}
	if _, err := r.installation(db.engine, version); err != nil {
		return fmt.Errorf("%s is live, but %w", db.id, err)
	}
	return nil
}

// refuseUninstalled is checkInstalled as the answer to a call.
func (r *RDS) refuseUninstalled(db *database, to *engineVersion) error {
	if err := r.checkInstalled(db, to.name()); err != nil {
		return refuse(codeCombination, "%v", err)
	}
	return nil
}

// keepTime lets things happen to the servers when they are due, and not only when RDS is next called.
func (r *RDS) keepTime() {
	for {
		unlock := r.lock()
		for _, d := range r.deployments {
			r.measure(d)
		}
		unlock()
		select {
		case <-r.host.ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Close stops the servers of live databases, and removes their files.
func (r *RDS) Close() {
	h := r.host
	if h == nil {
		return
	}
	unlock := r.lock()
	h.stop() // under the lock, so that no work is asked for from here on
	unlock()
	h.running.Wait()
	for _, m := range h.machines {
		m.Remove()
	}
	if h.ownsWorkspace && h.Workspace != nil {
		h.Workspace.Close()
	}
}
