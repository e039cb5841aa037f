//go:build unix

// Package servertest runs real PostgreSQL and MySQL servers, and their real upgrades, for tests
// and for the generator of catalogs. Each server lives in a temporary folder, and listens on a
// socket there.
package servertest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// Variable names the environment variable that lists the installations, separated by spaces.
// Each is a folder with a name like postgresql-16.14 or mysql-8.0.33.
const Variable = "STEPUP_TEST_SERVERS"

// nobody runs the servers in root's place, as PostgreSQL refuses root.
const nobody = 65534

// An Installation is one version of an engine.
type Installation struct {
	Dir   string
	Major catalog.Major
}

// Postgres returns the installations of PostgreSQL, oldest first.
func Postgres() []Installation { return installations("postgresql-", catalog.PostgresMajor) }

// MySQL returns the installations of MySQL, oldest first.
func MySQL() []Installation { return installations("mysql-", catalog.MySQLMajor) }

func installations(prefix string, parse func(string) (catalog.Major, error)) []Installation {
	var found []Installation
	for dir := range strings.FieldsSeq(os.Getenv(Variable)) {
		version, ours := strings.CutPrefix(filepath.Base(dir), prefix)
		if major, err := parse(version); ours && err == nil {
			found = append(found, Installation{dir, major})
		}
	}
	slices.SortFunc(found, func(a, b Installation) int { return cmp.Compare(a.Major, b.Major) })
	return found
}

// A folder is a temporary one in which an installation's programs run.
type folder struct {
	Installation
	Home string
}

func (i Installation) newFolder() (folder, error) {
	home, err := os.MkdirTemp("", "stepup-")
	if err == nil {
		err = handOver(home)
	}
	return folder{i, home}, err
}

// handOver gives a file to the user who runs the servers.
func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

func (f folder) data() string { return filepath.Join(f.Home, "data") }

// WriteFile puts a file in the data folder, which only the server's user may read.
func (f folder) WriteFile(name string, content []byte) error {
	path := filepath.Join(f.data(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	return handOver(path)
}

func (f folder) program(name string) string { return filepath.Join(f.Dir, "bin", name) }

func (f folder) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = f.Home, []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "PGCLIENTENCODING=UTF8", "HOME=" + f.Home, "TMPDIR=" + f.Home}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (f folder) run(ctx context.Context, input, program string, args ...string) error {
	cmd := f.command(ctx, program, args...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, output)
	}
	return nil
}

// clone returns a new folder for an installation, with a copy of this one's data.
func (f folder) clone(ctx context.Context, i Installation) (folder, error) {
	c, err := i.newFolder()
	if err != nil {
		return c, err
	}
	return c, c.run(ctx, "", "cp", "-Rp", f.data(), c.data())
}

// templates holds a function for each Installation that makes its empty data folder once.
var templates sync.Map

// fresh returns a folder with a copy of the data that initialize makes.
func (i Installation) fresh(ctx context.Context, initialize func(folder) error) (folder, error) {
	once, _ := templates.LoadOrStore(i, sync.OnceValues(func() (folder, error) {
		f, err := i.newFolder()
		if err != nil {
			return f, err
		}
		return f, initialize(f)
	}))
	template, err := once.(func() (folder, error))()
	if err != nil {
		return folder{}, err
	}
	return template.clone(ctx, i)
}

// RemoveTemplates deletes the data from which servers were copied.
func RemoveTemplates() {
	for _, once := range templates.Range {
		template, _ := once.(func() (folder, error))()
		_ = os.RemoveAll(template.Home)
	}
}

// A process is a server's.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// launch starts a server, with its output in a file, and waits until it is ready or has given up.
func launch(cmd *exec.Cmd, logPath string, ready func() bool) (*process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the log says more than the exit code
		close(p.exited)
	}()
	for !ready() {
		select {
		case <-p.exited:
			output, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("the server did not start:\n%s", output)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return p, nil
}

func (p *process) stop(signal os.Signal) {
	if p != nil {
		_ = p.cmd.Process.Signal(signal) // it may have stopped already
		<-p.exited
	}
}

// An Outcome is how a real upgrade went.
type Outcome struct {
	// Err is nil if it succeeded.
	Err error
	// Logs holds what it wrote, by file name.
	Logs map[string]string
}

func readLogs(patterns ...string) map[string]string {
	logs := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range paths {
			if text, err := os.ReadFile(path); err == nil {
				logs[filepath.Base(path)] = string(text)
			}
		}
	}
	return logs
}
