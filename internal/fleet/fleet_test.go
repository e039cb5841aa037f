package fleet_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/version"
)

func parse(t *testing.T, document string) fleet.File {
	file, err := fleet.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAWaveOverridesOnlyWhatItSays(t *testing.T) {
	file := parse(t, `{"targetVersion": "15", "allowMajor": true, "snapshot": false, "approval": true, "approvalTimeout": "2h", "alarms": ["a"], "waves": [
		{"name": "first", "tags": {"env": "test"}, "targetVersion": "16", "allowMajor": false, "snapshot": true, "approval": false, "alarms": []},
		{"name": "second", "databases": ["orders"]}]}`)
	sent, _ := json.Marshal(file)
	for _, f := range []fleet.File{file, parse(t, string(sent))} {
		got, _ := json.Marshal([]api.Request{f.RequestOf(0), f.RequestOf(1)})
		want := `[{"database":"","targetVersion":"16","snapshot":true},` +
			`{"database":"","targetVersion":"15","allowMajor":true,"snapshot":false,"approval":true,"approvalTimeout":"2h","alarms":["a"]}]`
		if string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for fields, want := range map[string]string{
		`"waves": []`: "waves is missing",
		`"database": "x", "waves": [{"name": "a", "databases": ["x"]}]`:                   "a fleet has no database",
		`"schemaVersion": 2, "waves": [{"name": "a", "databases": ["x"]}]`:                "schemaVersion 2",
		`"toleratedFailures": -1, "waves": [{"name": "a", "databases": ["x"]}]`:           "cannot be negative",
		`"waves": [{"databases": ["x"]}]`:                                                 "wave 1 needs a name",
		`"waves": [{"name": "a", "databases": ["x"]}, {"name": "a", "databases": ["y"]}]`: "is there twice",
		`"waves": [{"name": "a", "tags": {}}]`:                                            "either select by tags or list",
		`"waves": [{"name": "a", "databases": ["x"], "maxConcurrency": 0}]`:               "cannot be 0",
		`"waves": [{"name": "a", "databases": ["x"], "maxConcurency": 2}]`:                `did you mean "maxConcurrency"`,
		`"waves": [{"name": "a", "databases": ["x"], "regions": ["europe"]}]`:             "not a region's name",
		`"waves": [{"name": "a", "databases": ["x"], "dryRun": true}]`:                    "apply to the whole fleet",
		`"waves": [{"name": "a", "databases": ["x"], "roleArn": "admin"}]`:                `wave "a": roleArn`,
		`"waves": [{"name": "a", "databases": ["x.abc.us-east-1.rds.amazonaws.com"]}]`:    "is an endpoint",
	} {
		if _, err := fleet.Parse([]byte(`{"targetVersion": "15", ` + fields + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", fields, err, want)
		}
	}
}

func postgres(region, v string) database.Database {
	ref := database.Ref{Kind: database.KindInstance, ID: region + "-" + v, Region: region}
	return database.Database{Ref: ref, Engine: "postgres", Members: []database.Member{{Node: database.Node{Ref: ref, Version: v}, Engine: "postgres", Role: database.Primary}}}
}

// offering has an upgrade from each version to every later one.
func offering(versions ...string) version.Catalogue {
	catalogue := version.Catalogue{}
	for i, v := range versions {
		release := version.Release{Available: true, Targets: map[string]version.Edge{}}
		for _, target := range versions[i+1:] {
			release.Targets[target] = version.Edge{Major: !version.SameMajor("postgres", v, target)}
		}
		catalogue.Add(v, release)
	}
	return catalogue
}

func TestProductionGetsWhatStagingGot(t *testing.T) {
	catalogues := fleet.Catalogues{"postgres": {"slow": offering("14.1", "14.2", "15.1", "15.2"), "fast": offering("14.1", "14.2", "14.3", "15.1", "15.2", "15.3")}}
	selection := fleet.Selection{{postgres("fast", "14.1"), postgres("slow", "14.1"), postgres("slow", "15.2")}, {postgres("fast", "14.2"), postgres("fast", "15.1")}}
	for target, want := range map[string][]string{
		"latest-minor": {"14.2", "14.2", "15.2", "14.2", "15.2"},
		"15":           {"15.2", "15.2", "15", "15.2", "15"},
		"15.3":         {"15.3", "15.3", "15.3", "15.3", "15.3"},
	} {
		file := parse(t, `{"targetVersion": "`+target+`", "waves": [{"name": "a", "databases": ["x"]}, {"name": "b", "databases": ["y"]}]}`)
		entries, _ := fleet.Enrol(file, selection, catalogues, nil)
		var got []string
		for _, e := range entries {
			got = append(got, e.TargetVersion)
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%s means %v, want %v", target, got, want)
		}
	}
}

func TestAThousandFitAndTooManyAreRefused(t *testing.T) {
	for _, n := range []int{1000, 1600} {
		run := fleet.Run{File: parse(t, `{"targetVersion": "15.5", "waves": [{"name": "production", "tags": {"a": "b"}, "maxConcurrency": 40}]}`)}
		entries := make([]fleet.Entry, n)
		for i := range entries {
			id := fmt.Sprintf("%063d", i)
			entries[i] = fleet.Entry{Database: id, Wave: "production", Region: "ap-southeast-1", ARN: "arn:" + id}
			entries[i].Record(api.Result{Execution: id, Outcome: api.Failed, Findings: api.Findings{api.Block("broken", id, strings.Repeat("x", 900), "")}})
		}
		if run.Admit(entries, nil); run.Findings.Has(fleet.TooLarge) != (n > 1000) {
			t.Errorf("%d databases take %d events: %v", n, run.Events(), run.Findings)
		}
		run.Wave, run.FinishedAt = 1, time.Now()
		for _, limit := range []int{200 << 10, 32 << 10} {
			abridged := run.Result(entries).Abridge(limit)
			if encoded, _ := json.Marshal(abridged); len(encoded) > limit || n == 1000 && limit > 100<<10 && len(abridged.Databases) != n {
				t.Errorf("%d databases within %d bytes: got %d in %d", n, limit, len(abridged.Databases), len(encoded))
			}
		}
	}
}
