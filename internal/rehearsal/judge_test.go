package rehearsal

import (
	"slices"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
)

var now = time.Date(2026, 3, 22, 0, 0, 0, 0, time.UTC)

func node(kind database.Kind, id, status string) database.Node {
	return database.Node{Ref: database.Ref{Kind: kind, ID: id, Region: "us-east-1", ARN: "arn:" + id}, Status: status, Version: "15.5"}
}

// cluster is an Aurora cluster on 15.5, whose last instance is its writer.
func cluster(id string, instances ...string) database.Database {
	m := database.Member{Node: node(database.KindCluster, id, "available"), Engine: "aurora-postgresql", Role: database.Primary}
	for i, name := range instances {
		m.Instances = append(m.Instances, database.Instance{Node: node(database.KindInstance, name, "available"), Writer: i == len(instances)-1})
	}
	return database.Database{Ref: m.Ref, Engine: m.Engine, Members: []database.Member{m}}
}

func TestNeedOf(t *testing.T) {
	for name, tc := range map[string]struct {
		engine, status, writer, target string
		want                           need
	}{
		"being restored":               {"aurora-postgresql", "creating", "", "16.4", needsTime},
		"restored without an instance": {"aurora-postgresql", "available", "", "16.4", needsWriter},
		"its writer is being created":  {"aurora-postgresql", "available", "creating", "16.4", needsTime},
		"its writer cannot start":      {"aurora-postgresql", "available", "incompatible-parameters", "16.4", isBroken},
		"ready":                        {"aurora-postgresql", "available", "available", "16.4", needsNothing},
		"only Aurora needs a writer":   {"postgres", "available", "", "16.4", needsNothing},
		"the restore has failed":       {"postgres", "incompatible-restore", "", "16.4", isBroken},
		"copied after an upgrade":      {"aurora-postgresql", "available", "", "15.5", isUpgraded},
	} {
		m := database.Member{Node: node(database.KindCluster, "copy", tc.status), Engine: tc.engine}
		if tc.writer != "" {
			m.Instances = []database.Instance{{Node: node(database.KindInstance, "copy-1", tc.writer)}}
		}
		if got := needOf(m, tc.target); got != tc.want {
			t.Errorf("%s: got need %d, want %d", name, got, tc.want)
		}
	}
}

func TestOverruns(t *testing.T) {
	hops := []api.Timing{{To: "15.7", Seconds: 1200, OutageSeconds: 300}, {To: "16.4", Seconds: 2400, OutageSeconds: 600}}
	for fields, want := range map[string]bool{
		"":                                    false,
		"maxOutage: 15m":                      false,
		"maxOutage: 14m":                      true,  // the hops' outages add up
		"window: sun:02:00-sun:02:45 UTC":     false, // each hop may have a window of its own
		"window: sun:02:00-sun:02:30 UTC":     true,  // a hop must fit whole, and not only its outage
		"window: sat:23:20-sun:00:05 UTC":     false, // it is the window's length that counts, and not what is left of it
		"maxOutage: 1m\nstrategy: blue-green": false,
	} {
		request, err := api.ParseRequest([]byte("database: orders\ntargetVersion: '16.4'\nrehearse: first\n" + fields))
		if err != nil {
			t.Fatal(err)
		}
		if got := overruns(request, cluster("orders"), hops, now); got.Blockers().Has(api.OutageTooLong) != want {
			t.Errorf("%q: got %v", fields, got)
		}
	}
}

func TestRecord(t *testing.T) {
	blocker := func(code api.Code) api.Findings { return api.Findings{api.Block(code, "copy", "", "")} }
	for name, tc := range map[string]struct {
		found            api.Findings
		outageSeconds    int
		step             api.StepStatus
		blockers, others []api.Code
	}{
		"passed":                {nil, 60, api.StepDone, nil, []api.Code{api.RehearsalLimits}},
		"passed with a warning": {api.Findings{api.Warn(api.CopyKept, "copy", "", "")}, 60, api.StepDone, nil, []api.Code{api.CopyKept, api.RehearsalLimits}},
		"passed, too slowly":    {nil, 61, api.StepDone, []api.Code{api.OutageTooLong}, []api.Code{api.RehearsalLimits}},
		"failed":                {blocker(api.MemberUnavailable), 0, api.StepFailed, []api.Code{api.MemberUnavailable, api.RehearsalFailed}, nil},
		"cancelled":             {blocker(api.CancelledByPerson), 0, api.StepFailed, []api.Code{api.CancelledByPerson}, nil},
		"crashed":               {blocker(api.StepCrashed), 0, api.StepFailed, []api.Code{api.StepCrashed}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := &run.State{Rehearsal: &api.Rehearsal{Hops: []api.Timing{{OutageSeconds: tc.outageSeconds}}}}
			j, r := &s.Production, s.Rehearsal
			s.Request.MaxOutage, j.Database, j.Plan.Steps = new(seconds(60)), cluster("orders"), []api.Step{{Action: api.Rehearse}}
			record(s, tc.found, now)
			if !slices.Equal(codes(j.Findings), tc.blockers) || !slices.Equal(codes(r.Findings), tc.others) {
				t.Errorf("production has %v and the rehearsal %v, want %v and %v", codes(j.Findings), codes(r.Findings), tc.blockers, tc.others)
			}
			if step := j.Plan.Steps[0].Status; step != tc.step || r.Passed != (tc.step == api.StepDone) || !r.EndedAt.Equal(now) || j.Changed() {
				t.Errorf("the step is %s, the rehearsal is %+v, and production changed at %v", step, r, j.ChangedAt)
			}
		})
	}
}

func codes(findings api.Findings) (all []api.Code) {
	for _, f := range findings {
		all = append(all, f.Code)
	}
	return all
}
