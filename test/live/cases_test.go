//go:build external

package live

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A failureCase is a folder of testdata: a database, and what its upgrade did outside RDS. Causes and objects are model-labelled.
type failureCase struct {
	Engine, From, To string
	Fails            bool
	Cause            api.Code
	Objects          []string
}

// passesHere lists the cases whose fault lies outside the database, and so does not come with its setup file.
var passesHere = map[string]string{
	"disk-full-11-to-13":           "the disk has room",
	"disk-full-14-to-17":           "the disk has room",
	"unclean-shutdown-5.7-to-8.0":  "RDS shuts the server down cleanly",
	"bad-parameter-12-to-13":       "a server is given only the parameters that it knows",
	"bad-parameter-16-to-17":       "a server is given only the parameters that it knows",
	"removed-parameter-5.7-to-8.0": "a server is given only the parameters that it knows",
}

// causeCodes gives the findings' codes for a case that has several causes.
var causeCodes = map[api.Code][]api.Code{"multiple-data-types": {"aclitem-columns", "reg-data-types", "removed-time-types"}}

func TestEveryCaseEndsWithItsCauseAndItsData(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/*/*/about.json")
	check(t, err)
	for _, path := range paths {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			if filepath.Base(dir) != "auto-increment-on-float-8.0-to-8.4" {
				skipIfShort(t)
			}
			t.Parallel()
			runCase(t, dir)
		})
	}
}

var caseVersions = regexp.MustCompile(`-([\d.]+)-to-([\d.]+)$`)

func runCase(t *testing.T, dir string) {
	about, err := os.ReadFile(filepath.Join(dir, "about.json"))
	check(t, err)
	setup, err := os.ReadFile(filepath.Join(dir, "setup.sql"))
	check(t, err)
	var c failureCase
	check(t, json.Unmarshal(about, &c))
	if strings.Contains(string(setup), "postgis") {
		t.Skip("the installations have no PostGIS")
	}
	majors, program := caseVersions.FindStringSubmatch(dir), strings.Replace(c.Engine, "postgres", "postgresql", 1)
	e := engine{name: c.Engine, from: c.From, to: c.To, installations: [2]string{program + "-" + majors[1], program + "-" + majors[2]}}
	a := start(t, e, simulator.Scenario{
		FormatVersion: 1,
		Catalogue:     simulator.Catalogue{Exclusive: true, Versions: []simulator.Version{{Engine: c.Engine, Version: c.From, Targets: []string{c.To}}}},
		ParameterGroups: []simulator.Group{
			{Name: "old", Parameters: notedParameters(string(setup), "old")},
			{Name: "new", Family: c.Engine + majors[2], Parameters: notedParameters(string(setup), "new")},
		},
		Instances: []simulator.Instance{{ID: "app", Engine: c.Engine, Version: c.From, ParameterGroup: "old", Live: &simulator.Live{Setup: "setup.sql"}}},
	}, dir)
	app := a.connect("app")
	databases := map[bool]string{
		true:  "SELECT string_agg(datname, ',' ORDER BY datname) FROM pg_database",
		false: "SELECT group_concat(table_schema, '.', table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = 'shop'",
	}[e.isPostgres()]
	before, audit := app.value(databases), a.write()

	result := a.upgrade(`"parameterGroup": "new"`)
	if _, passes := passesHere[filepath.Base(dir)]; passes || !c.Fails {
		wantOutcome(t, result, api.Upgraded)
		audit(e.major(1))
	} else {
		wantOutcome(t, result, api.Failed)
		audit(e.major(0))
		c.wantCause(t, result.Findings.Blockers())
	}
	app.want(databases, before)
}

func (c failureCase) wantCause(t *testing.T, blockers api.Findings) {
	codes, objects := map[api.Code]bool{}, ""
	for _, f := range blockers {
		codes[f.Code], objects = true, objects+strings.Join(f.Objects, "\n")+"\n"
	}
	want := causeCodes[c.Cause]
	if want == nil {
		want = []api.Code{c.Cause}
	}
	if got := slices.Sorted(maps.Keys(codes)); !slices.Equal(got, want) {
		t.Errorf("the causes are %v, want %v: %+v", got, want, blockers)
	}
	for _, object := range c.Objects {
		if !strings.Contains(objects, object) {
			t.Errorf("%s is not among the objects of %+v", object, blockers)
		}
	}
}

var parameterNote = regexp.MustCompile(`(?m)^-- (old|new) (?:cluster postgresql.conf: |server option: --)(\w+) ?= ?'?([^'\n]*)`)

// notedParameters returns those that a setup file's comments give to the old server, or to the new one.
func notedParameters(setup, side string) map[string]string {
	parameters := map[string]string{}
	for _, note := range parameterNote.FindAllStringSubmatch(setup, -1) {
		if note[1] == side {
			parameters[note[2]] = note[3]
		}
	}
	return parameters
}
