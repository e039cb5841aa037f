package api_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// with returns the smallest request with further fields.
func with(fields string) string { return `{"database":"app","targetVersion":"15.5",` + fields + `}` }

func named(database string) string { return `{"targetVersion":"15.5","database":"` + database + `"}` }

func parseRequest(t *testing.T, text string) api.Request {
	t.Helper()
	r, err := api.ParseRequest([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRequestDefaults(t *testing.T) {
	settings := func(r api.Request) []any {
		return []any{r.WantsSnapshot(), r.Patience(), r.WatchFor(), r.ApprovalWait()}
	}
	for text, want := range map[string][]any{
		named("app"): {true, time.Hour, 36 * time.Hour, 24 * time.Hour},
		with(`"snapshot":false,"startWithin":"0s","deadline":"2h","approval":true,"approvalTimeout":"5m"`): {false, time.Duration(0), 2 * time.Hour, 5 * time.Minute},
	} {
		if diff := cmp.Diff(want, settings(parseRequest(t, text))); diff != "" {
			t.Errorf("%s (-want +got)\n%s", text, diff)
		}
	}
}

const untidy = `
database: " Orders "
targetVersion: Latest-Minor
region: EU-West-1
secondaries: One-At-A-Time
window: " Maintenance"
alarms: [" HighCPU "]
dropParameters: [" Work_Mem"]
`

func TestRequestNamesAreFoldedButAlarmsKeepTheirCase(t *testing.T) {
	want := api.Request{
		Database: "orders", TargetVersion: "latest-minor", Region: "eu-west-1", Secondaries: api.OneAtATime,
		Gates: api.Gates{Window: api.OwnWindow, Alarms: []string{"HighCPU"}}, DropParameters: []string{"work_mem"},
	}
	if diff := cmp.Diff(want, parseRequest(t, untidy)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestRequestSubject(t *testing.T) {
	const global, cluster = "arn:aws:rds::123456789012:global-cluster:app", "arn:aws-cn:rds:cn-north-1:123456789012:cluster:app"
	for text, want := range map[string]database.Ref{
		named("app"):                 {ID: "app", Region: "us-east-1"},
		with(`"region":"eu-west-1"`): {ID: "app", Region: "eu-west-1"},
		named(global):                {Kind: database.KindGlobal, ID: "app", Region: "us-east-1", ARN: global},
		named(cluster):               {Kind: database.KindCluster, ID: "app", Region: "cn-north-1", ARN: cluster},
	} {
		if got := parseRequest(t, text).Subject("us-east-1"); got != want {
			t.Errorf("%s names %+v, want %+v", text, got, want)
		}
	}
}

var badRequests = map[string]string{
	named(""):                              "database is missing",
	named("app; rm"):                       "not an RDS identifier",
	named("app.x.rds.amazonaws.com"):       "is an endpoint",
	named("arn:aws:s3:::app"):              "not the ARN of",
	named("arn:aws:rds::1:db:app"):         "not the ARN of",
	`{"database":"app"}`:                   "targetVersion is missing",
	"database: a\ntargetVersion: v15":      "is not a version",
	"database: a\ntargetVersion: 15.10":    "put it in quotes",
	with(`"allowMajr":true`):               `"allowMajor"`,
	with(`"schemaVersion":2`):              "update stepup",
	with(`"region":"Ohio"`):                "not a region",
	with(`"secondaries":"serial"`):         "one-at-a-time",
	with(`"strategy":"quick"`):             "in-place",
	with(`"planId":"t882c8ec3"`):           "copy it whole",
	with(`"optionGroup":"my group"`):       "not a group's name",
	with(`"parameterGroup":"arn:aws:rds"`): "not the ARN",
	with(`"window":"sunday"`):              "is not a window",
	with(`"alarms":[" "]`):                 "none of them empty",
	with(`"approvalTimeout":"1h"`):         "no effect by itself",
	with(`"deadline":"1s"`):                "give between",
	with(`"startWithin":"9000h"`):          "give between",
	`{"database":"arn:aws:rds:us-east-1:1:db:app","targetVersion":"15","region":"eu-west-1"}`: "leave region out",
}

func TestBadRequestsGetOneFindingEach(t *testing.T) {
	for text, want := range badRequests {
		_, err := api.ParseRequest([]byte(text))
		if err == nil {
			t.Errorf("%s is accepted", text)
		} else if found := api.Malformed(err); len(found) != 1 || !found.Blocked() || !strings.Contains(found[0].Summary, want) {
			t.Errorf("%s gives %+v, want %q", text, found, want)
		}
	}
}

func FuzzRequest(f *testing.F) {
	for text := range badRequests {
		f.Add([]byte(text))
	}
	f.Add([]byte(untidy))
	f.Add([]byte(with(`"window":"02:00-04:00 UTC","deadline":"1h30m","scheduledTime":"2026-03-22T02:00:00Z"`)))
	label := regexp.MustCompile(`^[a-z0-9-]{1,55}$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := api.ParseRequest(data)
		if err != nil {
			if !api.Malformed(err).Blocked() {
				t.Fatalf("%q gives no blocker", err)
			}
			return
		}
		if !label.MatchString(r.Label()) {
			t.Fatalf("no execution can be named after %q", r.Label())
		}
		// The command line sends what it has parsed to a workflow that parses it again.
		sent, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(r, parseRequest(t, string(sent)), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-sent +received)\n%s", diff)
		}
	})
}
