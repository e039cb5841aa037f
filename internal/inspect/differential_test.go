//go:build external

package inspect_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
	"github.com/stepup-rds/stepup/test/servertest"
)

func TestPostgresCheckAgreesWithPgUpgrade(t *testing.T) {
	eachCase(t, "postgres", servertest.Postgres(), func(t *testing.T, c testCase) subject {
		old := startCluster(t, c.from, c.notes("old cluster postgresql.conf")...)
		return subject{
			server:  parse(t, old.DSN("master")),
			run:     func(script string) error { return old.Run(t.Context(), script) },
			restart: func() error { return old.Start(t.Context()) },
			upgrade: func() server.Outcome {
				return old.Upgrade(t.Context(), newCluster(t, c.to, c.notes("new cluster postgresql.conf")...))
			},
		}
	})
}

func TestMySQLCheckAgreesWithUpgrade(t *testing.T) {
	eachCase(t, "mysql", servertest.MySQL(), func(t *testing.T, c testCase) subject {
		old := startInstance(t, c.from)
		return subject{
			server:  parse(t, old.DSN("master:"+password)),
			run:     func(script string) error { return old.Run(t.Context(), script) },
			restart: func() error { return old.Start(t.Context()) },
			upgrade: func() server.Outcome {
				upgraded, outcome := old.Upgrade(t.Context(), c.to, c.notes("new server option")...)
				if upgraded != nil {
					upgraded.Remove()
				}
				return outcome
			},
		}
	})
}

// A testCase is a script in testdata, where README.md explains its notes.
type testCase struct {
	script   string
	from, to server.Installation
}

func (c testCase) notes(label string) []string {
	var values []string
	for line := range strings.Lines(c.script) {
		if value, ok := strings.CutPrefix(line, "-- "+label+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// A subject is a running server of either engine.
type subject struct {
	server  inspect.Server
	run     func(script string) error
	upgrade func() server.Outcome
	restart func() error
}

var caseVersions = regexp.MustCompile(`-([\d.]+)-to-([\d.]+)\.sql$`)

func eachCase(t *testing.T, engine string, installed []server.Installation, start func(*testing.T, testCase) subject) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join("testdata", engine, "*.sql"))
	must(t, err)
	find := func(major string) int {
		return slices.IndexFunc(installed, func(i server.Installation) bool { return i.Major == major })
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			versions := caseVersions.FindStringSubmatch(path)
			from, to := find(versions[1]), find(versions[2])
			if to < 0 {
				to = len(installed) - 1
			}
			if from < 0 || from == to {
				t.Skip("its versions are not installed")
			}
			t.Parallel()
			script, err := os.ReadFile(path)
			must(t, err)
			c := testCase{string(script), installed[from], installed[to]}
			c.compare(t, start(t, c))
		})
	}
}

// compare checks the server, upgrades it, and does both again after the fix.
func (c testCase) compare(t *testing.T, s subject) {
	must(t, s.run(c.script))
	findings, blockers := c.check(t, s)
	for _, code := range slices.Concat(c.notes("warns"), c.notes("RDS only"), c.notes("also")) {
		if !findings.Has(api.Code(code)) {
			t.Errorf("%s is missing from %+v", code, findings)
		}
	}
	if want := c.notes("objects"); want != nil {
		if diff := cmp.Diff(sorted(strings.Split(want[0], ", ")), objectsOf(blockers)); diff != "" {
			t.Errorf("objects (-want +got):\n%s", diff)
		}
	}
	outcome := s.upgrade()
	if failed, unforeseeable := outcome.Err != nil, c.notes("unforeseeable") != nil; failed != (blockers.Blocked() != unforeseeable) || unforeseeable && !failed {
		t.Fatalf("the upgrade's error is %v\nand the blockers are %+v", outcome.Err, blockers)
	}
	if !blockers.Blocked() {
		return
	}
	c.compareCauses(t, blockers, outcome)

	fix := c.fix(blockers)
	if fix == "" {
		return
	}
	must(t, s.restart())
	must(t, s.run(fix))
	if _, blockers = c.check(t, s); blockers.Blocked() {
		t.Errorf("after\n%s\nthere is still %+v", fix, blockers)
	}
	if err := s.upgrade().Err; err != nil {
		t.Errorf("after\n%s\nthe upgrade still fails: %v", fix, err)
	}
}

// check returns all findings, and the blockers that the real upgrade should share.
func (c testCase) check(t *testing.T, s subject) (all, blockers api.Findings) {
	all, err := inspect.Check(t.Context(), s.server, c.to.Major)
	must(t, err)
	if all.Has("not-inspected") {
		t.Errorf("the master user could not check everything: %+v", all)
	}
	return all, slices.DeleteFunc(all.Blockers(), func(f api.Finding) bool { return slices.Contains(c.notes("RDS only"), string(f.Code)) })
}

// compareCauses holds the blockers against what diagnose makes of the failed upgrade's logs.
func (c testCase) compareCauses(t *testing.T, blockers api.Findings, outcome server.Outcome) {
	var diagnosis diagnose.Diagnosis
	for name, text := range outcome.Logs {
		if err := diagnosis.ReadLog(name, strings.NewReader(text)); err != nil && !diagnose.Declined(err) {
			t.Fatal(err)
		}
	}
	causes := diagnosis.Findings().Blockers()
	for _, b := range blockers {
		if !causes.Has(b.Code) && !slices.Contains(c.notes("also"), string(b.Code)) {
			t.Errorf("check gave %s, and diagnose %+v", b.Code, causes)
		}
	}
	for _, cause := range causes {
		i := slices.IndexFunc(blockers, func(b api.Finding) bool { return b.Code == cause.Code })
		if i < 0 {
			t.Errorf("diagnose gave %+v, and check %+v", cause, blockers)
			continue
		}
		if prose, _, _ := strings.Cut(blockers[i].Fix, "\n\n"); !strings.Contains(cause.Fix, prose) {
			t.Errorf("check advises %q, and diagnose %q", prose, cause.Fix)
		}
		for _, name := range cause.Objects {
			// Where a restore names a table, check names its column.
			if !slices.ContainsFunc(blockers[i].Objects, func(o string) bool { return o == name || strings.HasPrefix(o, name+".") }) {
				t.Errorf("%s: diagnose names %q, and check only %q", cause.Code, name, blockers[i].Objects)
			}
		}
	}
}

// fix returns the case's own, or else the printed SQL if every blocker has some.
func (c testCase) fix(blockers api.Findings) string {
	statements := c.notes("fix")
	if statements != nil {
		return strings.Join(statements, "\n")
	}
	for _, b := range blockers {
		_, sql, ok := strings.Cut(b.Fix, "\n\n")
		if !ok {
			return ""
		}
		statements = append(statements, sql)
	}
	return strings.Join(statements, "\n")
}
