package acceptance

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// Step Functions allows a state of 256 KiB and a history of 25,000 events. These leave a margin.
const (
	largestState = 160 << 10
	mostEvents   = 20_000
)

var elevenRegions = list("us-east-1", "us-east-2", "us-west-1", "us-west-2", "eu-west-1", "eu-west-2", "eu-central-1",
	"ap-southeast-1", "ap-southeast-2", "ap-northeast-1", "ca-central-1")

// longName returns a name of 63 characters that shares nothing with any other, so that compression gains least.
func longName(parts ...any) string { return "n" + plan.Digest(62, fmt.Sprint(parts...)) }

// quickly has RDS take no time between instances, which saves polls and changes no size.
var quickly = simulator.Timing{InstanceLag: new(simulator.Duration), Major: simulator.Duration(time.Minute), Minor: simulator.Duration(time.Minute)}

// widestGlobal has 11 regions of 16 instances, each with a group of its own, and 200 parameters that the target lacks.
func widestGlobal() (simulator.Scenario, []byte) {
	s := simulator.Scenario{FormatVersion: 1, Timing: quickly}
	global := simulator.GlobalCluster{ID: longName("global"), Engine: "aurora-postgresql", Version: "15.10"}
	var dropped []string
	settings := map[string]string{"work_mem": "4096"}
	for i := range 200 {
		name := "retired." + longName("parameter", i)[:40]
		dropped, settings[name] = append(dropped, name), "1"
		s.Catalogue.Parameters = append(s.Catalogue.Parameters, simulator.ParameterDefinition{Name: name, Families: list("aurora-postgresql15")})
	}
	for _, region := range elevenRegions {
		c := simulator.Cluster{ID: longName(region), Region: region, ParameterGroup: longName(region, "group")}
		s.ClusterParameterGroups = append(s.ClusterParameterGroups, simulator.Group{Name: c.ParameterGroup, Parameters: settings})
		for i := range 16 {
			group := simulator.Group{Name: longName(region, "group", i), Parameters: map[string]string{"work_mem": "4096"}}
			for _, name := range dropped[i*10:][:50] {
				group.Parameters[name] = "1"
			}
			s.ParameterGroups = append(s.ParameterGroups, group)
			c.Instances = append(c.Instances, simulator.Instance{ID: longName(region, i), ParameterGroup: group.Name})
		}
		global.Members = append(global.Members, c)
	}
	s.GlobalClusters = []simulator.GlobalCluster{global}
	return s, must(json.Marshal(api.Request{Database: global.ID, TargetVersion: "16.8", AllowMajor: true, DropParameters: dropped}))
}

// widestTree has 15 replicas with 15 each.
func widestTree() (simulator.Scenario, []byte) {
	source := simulator.Instance{ID: longName("source"), Engine: "mysql", Version: "8.0.40"}
	for i := range 15 {
		replica := simulator.Instance{ID: longName("replica", i)}
		for k := range 15 {
			replica.Replicas = append(replica.Replicas, simulator.Instance{ID: longName("replica", i, " of ", k)})
		}
		source.Replicas = append(source.Replicas, replica)
	}
	return simulator.Scenario{FormatVersion: 1, Timing: quickly, Instances: []simulator.Instance{source}},
		must(json.Marshal(api.Request{Database: source.ID, TargetVersion: "8.4", AllowMajor: true}))
}

func TestTheWidestDatabasesFitAState(t *testing.T) {
	t.Parallel()
	for name, widest := range map[string]func() (simulator.Scenario, []byte){"a global database": widestGlobal, "a tree of replicas": widestTree} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario, request := widest()
			a, largest, progress := open(t, scenario), 0, ""
			for name, handler := range a.Handlers {
				a.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
					var task struct{ State struct{ Progress string } }
					if largest = max(largest, len(payload)); name == "PollStatus" && json.Unmarshal(payload, &task) == nil {
						progress = task.State.Progress
					}
					return handler(ctx, payload)
				}
			}
			a.run(request).want(api.Upgraded)
			contains(t, progress, "steps are done")
			if t.Logf("the largest state is %d KiB", largest>>10); largest > largestState {
				t.Errorf("that is over %d KiB", largestState>>10)
			}
		})
	}
}

func TestTheLongestRunsFitAHistory(t *testing.T) {
	t.Parallel()
	const window = "window: sun:00:00-sun:23:00 UTC"
	for name, tc := range map[string]struct {
		timing  string
		request []byte
	}{
		"a long rehearsal":           {"{restore: 20h, major: 16h, snapshot: 10h}", to("8.4", major, "rehearse: first", window)},
		"every phase at its longest": {"{restore: 15h, major: 165h, snapshot: 20h, delete: 110m}", to("8.4", major, "rehearse: first", "deadline: 336h")},
		"green at its longest":       {"{restore: 20h, major: 14h, snapshot: 1h}", to("8.4", major, blueGreen, "deadline: 336h", window)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := account{must(local.NewWorld(parse(t, twoHops+"timing: "+tc.timing))), t} // at the real pace
			r := a.run(tc.request).want(api.Upgraded)
			if t.Logf("the history has %d events", r.ending.Events); r.ending.Events > mostEvents {
				t.Errorf("that is over %d", mostEvents)
			}
		})
	}
}

func TestARequestThatCouldNeverStartIsRefused(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 3300 {
		names = append(names, longName(i))
	}
	r := open(t, parse(t, postgres)).run(to("15.12", "abandonReplicas: ["+strings.Join(names, ", ")+"]"))
	wroteNothing(t, r.want(api.Refused, "blocker plan-too-large"))
}
