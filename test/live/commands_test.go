//go:build external

package live

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// A laptop runs the command line with a scenario, and a temporary folder of its own.
type laptop struct {
	t        *testing.T
	dir, tmp string
	engines  string
	env      []string
}

func newLaptop(t *testing.T, e engine, setup string) *laptop {
	t.Parallel()
	l := &laptop{t: t, dir: t.TempDir(), engines: "--engines=" + engines(t, e.installations[:]...)}
	var err error
	l.tmp, err = os.MkdirTemp("", "laptop-") //nolint:usetesting // the user who runs the servers must be able to reach it
	check(t, errors.Join(err, os.Chmod(l.tmp, 0o755)))
	t.Cleanup(func() { _ = os.RemoveAll(l.tmp) })
	l.env = append(os.Environ(), "TMPDIR="+l.tmp, "STEPUP_STATE_DIR="+filepath.Join(l.dir, "state"))
	check(t, errors.Join(os.WriteFile(filepath.Join(l.dir, "schema.sql"), []byte(setup), 0o600), os.WriteFile(filepath.Join(l.dir, "practice.yaml"), []byte(`
formatVersion: 1
instances: [{id: app, engine: `+e.name+`, version: "`+e.from+`", live: {setup: schema.sql}}]
request: {database: app, targetVersion: "`+e.to+`", allowMajor: true}`), 0o600)))
	return l
}

func (l *laptop) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), "stepup", args...)
	cmd.Dir, cmd.Env = l.dir, l.env
	return cmd
}

// simulate returns once the simulator serves, and points later commands at it.
func (l *laptop) simulate(args ...string) *exec.Cmd {
	cmd := l.command(append(args, "simulate", "practice.yaml", l.engines, "--listen=127.0.0.1:0")...)
	output, err := cmd.StdoutPipe()
	cmd.Stderr = l.t.Output()
	check(l.t, errors.Join(err, cmd.Start()))
	line, err := bufio.NewReader(output).ReadString('\n')
	check(l.t, err)
	l.env = append(l.env, strings.Fields(line)[1:]...)
	return cmd
}

// leftovers lists the files in the temporary folder, and the processes that work in it.
func (l *laptop) leftovers() []string {
	left, _ := filepath.Glob(filepath.Join(l.tmp, "*"))
	processes, _ := filepath.Glob("/proc/*/cwd")
	for _, link := range processes {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, l.tmp) {
			left = append(left, link)
		}
	}
	return left
}

func (l *laptop) wantNothingLeft() {
	l.t.Helper()
	if left := l.leftovers(); len(left) > 0 {
		l.t.Errorf("left behind: %v", left)
	}
}

func (l *laptop) eventually(what string, holds func() bool) {
	l.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			l.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestCommandsInARowShareTheSimulatorsTime(t *testing.T) {
	e := postgres
	e.from = "13.20"
	l := newLaptop(t, e, products)
	const fastest = "--time-scale=1000000"
	rds := l.simulate(fastest)
	run := func(to string) (result api.Result) {
		output, err := l.command("run", "--database=app", "--to="+to, "--allow-major", "--local", "--yes", "--json", fastest).Output()
		if err = errors.Join(err, json.Unmarshal(output, &result)); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return result
	}
	first, second := run("17.5"), run("17.6")
	wantOutcome(t, second, api.Upgraded)
	if took := first.FinishedAt.Sub(first.StartedAt); took < 17*time.Minute || took > 25*time.Minute || second.StartedAt.Before(first.FinishedAt) {
		t.Errorf("the first run took %s and ended at %s, and the second began at %s", took, first.FinishedAt, second.StartedAt)
	}
	check(t, errors.Join(rds.Process.Signal(os.Interrupt), rds.Wait()))
	l.wantNothingLeft()
}

func TestAnInterruptDuringPgUpgradeLeavesNothing(t *testing.T) {
	skipIfShort(t)
	l := newLaptop(t, postgres, products)
	demo := l.command("demo", "practice.yaml", l.engines)
	check(t, demo.Start())
	l.eventually("pg_upgrade runs the new server", func() bool {
		pids, _ := fs.Glob(os.DirFS(l.tmp), "*/*/data/postmaster.pid")
		return len(pids) > 0 && func() bool {
			_, err := os.Stat(filepath.Join(l.tmp, filepath.Dir(pids[0]), "pg_upgrade_output.d"))
			return err == nil
		}()
	})
	check(t, demo.Process.Signal(os.Interrupt))
	if demo.Wait() == nil {
		t.Error("an interrupted demo succeeded")
	}
	l.wantNothingLeft()
}

func TestAKilledSimulatorLeavesNothing(t *testing.T) {
	skipIfShort(t)
	for _, e := range []engine{postgres, mysql} {
		t.Run(e.name, func(t *testing.T) {
			l := newLaptop(t, e, products)
			rds := l.simulate()
			if len(l.leftovers()) < 2 {
				t.Errorf("a folder and a server should be there, and there is %v", l.leftovers())
			}
			check(t, rds.Process.Signal(syscall.SIGKILL))
			l.eventually("nothing is left", func() bool { return len(l.leftovers()) == 0 })
			_ = rds.Wait() // it has been killed
		})
	}
}

func TestASetupFileThatFailsGivesItsLine(t *testing.T) {
	for e, want := range map[engine]string{
		postgres: `line 3: ERROR:  relation "nowhere" does not exist`, mysql: `at line 3: Table 'app.nowhere' doesn't exist`,
	} {
		t.Run(e.name, func(t *testing.T) {
			l := newLaptop(t, e, "\ufeff"+products+"\r\n\r\nINSERT INTO nowhere VALUES (1);\r\n")
			demo := l.command("demo", "practice.yaml", l.engines)
			output, _ := demo.CombinedOutput()
			if demo.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "schema.sql") || !strings.Contains(string(output), want) {
				t.Errorf("exit %d with %s\nwant 2 with %s", demo.ProcessState.ExitCode(), output, want)
			}
			l.wantNothingLeft()
		})
	}
}
