package bluegreen

import (
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

func TestPlanGreen(t *testing.T) {
	blue := databaseOf("db:orders", "available", "13.7")
	carried := database.Attachment{Member: blue.ARN, Node: blue.ID, Group: database.Group{Kind: database.InstanceParameters, Region: region, Name: "stepup-orders"}}
	for name, tc := range map[string]struct {
		version, group string
		planned        []database.Attachment
		upgrades, owed string
	}{
		"RDS took no hop":                   {"13.7", "orders", []database.Attachment{carried}, "13.20 17.4", ""},
		"RDS took the first":                {"13.20", "orders", []database.Attachment{carried}, "17.4", ""},
		"a major's groups are owed":         {"17.4", "default.postgres17", []database.Attachment{carried}, "", "stepup-orders"},
		"another node's group is taken off": {"17.4", "stepup-other", nil, "", "default.postgres17"},
	} {
		t.Run(name, func(t *testing.T) {
			p, green := route(), databaseOf("db:orders-green-abc", "available", tc.version)
			p.Hops[1].Groups, green.Members[0].ParameterGroup = tc.planned, tc.group
			got := planGreen(p, green, counterparts(blue, green, nil))
			var upgrades, owed []string
			for _, step := range got.Steps {
				if step.Member != green.Ref {
					t.Errorf("a step acts on %s", step.Member.ID)
				}
				if step.Action == api.UpgradeMember {
					upgrades = append(upgrades, step.To)
				}
			}
			for _, a := range got.Owed {
				if owed = append(owed, a.Group.Name); a.Member != green.ARN || a.Node != green.ID {
					t.Errorf("a group is owed to %s", a.Node)
				}
			}
			if strings.Join(upgrades, " ") != tc.upgrades || strings.Join(owed, " ") != tc.owed {
				t.Errorf("got upgrades %q and groups %q, want %q and %q", upgrades, owed, tc.upgrades, tc.owed)
			}
		})
	}
}

func TestCounterparts(t *testing.T) {
	blue := databaseOf("db:orders", "available", "13.7")
	for name, tc := range map[string]struct {
		green  string
		listed map[string]string
		paired bool
	}{
		"listed":                    {"db:ord-green-abc", map[string]string{blue.ARN: arn("db:ord-green-abc")}, true},
		"the list wins over a name": {"db:orders-green-abc", map[string]string{blue.ARN: arn("db:other")}, false},
		"named":                     {"db:orders-green-abc", nil, true},
		"a longer name":             {"db:orders-2-green-abc", nil, false},
		"another kind":              {"cluster:orders-green-abc", nil, false},
	} {
		green := databaseOf(tc.green, "available", "13.7")
		if got := counterparts(blue, green, tc.listed); (got[blue.Ref] == green.Ref) != tc.paired {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestLagIsReadWhereTheReplicationReportsIt(t *testing.T) {
	for _, tc := range []struct {
		engine     string
		major      bool
		metric, on string
	}{
		{"postgres", true, "OldestReplicationSlotLag", "orders"},
		{"postgres", false, "ReplicaLag", "orders-green-abc"},
		{"aurora-postgresql", false, "OldestReplicationSlotLag", "orders"},
		{"mysql", true, "ReplicaLag", "orders-green-abc"},
		{"aurora-mysql", true, "AuroraBinlogReplicaLag", "orders-green-abc"},
	} {
		blue, p := databaseOf("db:orders", "available", "13.7"), route()
		blue.Engine, p.Hops[1].Major = tc.engine, tc.major
		if got := lagGauge(blue, p, databaseOf("db:orders-green-abc", "available", "17.4")); got.Metric != tc.metric || got.On.ID != tc.on {
			t.Errorf("%+v: got %+v", tc, got)
		}
	}
}
