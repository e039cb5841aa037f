package notify_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/notify"
	"github.com/stepup-rds/stepup/internal/database"
)

// An inbox stands for SNS, EventBridge and the function's log.
type inbox struct {
	topicDown, busDrops bool

	message url.Values
	events  struct {
		Entries []struct {
			Source, DetailType, Detail string
			Resources                  []string
		}
	}
	log bytes.Buffer
}

func (in *inbox) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	reply := httptest.NewRecorder()
	switch {
	case request.Header.Get("X-Amz-Target") == "" && in.topicDown:
		err = io.ErrUnexpectedEOF
	case request.Header.Get("X-Amz-Target") == "":
		in.message, err = url.ParseQuery(string(body))
		fmt.Fprint(reply, "<PublishResponse><PublishResult/></PublishResponse>")
	case in.busDrops:
		fmt.Fprint(reply, `{"FailedEntryCount":1,"Entries":[{"ErrorMessage":"too busy"}]}`)
	default:
		err = json.Unmarshal(body, &in.events)
	}
	return reply.Result(), err
}

func (in *inbox) notifier() notify.Notifier {
	return notify.Notifier{Topic: "topic", Metrics: &in.log, Config: aws.Config{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: in,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""), Retryer: func() aws.Retryer { return aws.NopRetryer{} },
	}}
}

func failed() api.Result {
	ref, started := database.Ref{ID: "app", Region: "us-east-1"}, time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)
	return api.Result{
		SchemaVersion: 1, Outcome: api.Failed, Summary: "app is still on 15.4.", Execution: "run-1", PlanID: "plan-1",
		Database: "app", ARN: "arn:app", Engine: "postgres", FromVersion: "15.4", TargetVersion: "16.1", Version: "15.4",
		StartedAt: started, FinishedAt: started.Add(90 * time.Second),
		Members:  []database.Member{{Node: database.Node{Ref: ref, Version: "15.4", Status: "available"}, Role: database.Primary}},
		Steps:    []api.Step{{Member: ref, Summary: "Take a snapshot"}, {Member: ref, Summary: "Upgrade app", Outage: true}},
		Findings: api.Findings{api.Block("slots", "app", "There are slots.", "Drop them:\nSELECT 1;", "a", "b")},
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func equalJSON(t *testing.T, got, want string) {
	t.Helper()
	var values [2]any
	for i, text := range []string{got, want} {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
	}
	equal(t, values[0], values[1])
}

func TestEnded(t *testing.T) {
	in := new(inbox)
	if err := in.notifier().Ended(t.Context(), failed()); err != nil {
		t.Fatal(err)
	}
	equal(t, in.message.Get("Subject"), "stepup failed: app 16.1")
	equal(t, in.message.Get("MessageAttributes.entry.1.Value.StringValue"), "failed")
	equal(t, in.message.Get("Message"), `FAILED. app is still on 15.4.

blocker slots (app)
  There are slots.
  Objects: a, b
  Fix: Drop them:
    SELECT 1;

Members:
  app (primary, us-east-1): 15.4, available

The whole result, with what was created and the way back:
  stepup watch run-1
`)

	event := in.events.Entries[0]
	equal(t, append(event.Resources, event.Source, event.DetailType), []string{"arn:app", "stepup", "Upgrade Ended"})
	equalJSON(t, event.Detail, `{"schemaVersion":1, "execution":"run-1", "outcome":"failed", "summary":"app is still on 15.4.",
		"database":"app", "arn":"arn:app", "engine":"postgres", "fromVersion":"15.4", "targetVersion":"16.1", "version":"15.4",
		"planId":"plan-1", "blockers":["slots"], "startedAt":"2026-05-12T09:00:00Z", "finishedAt":"2026-05-12T09:01:30Z"}`)

	equal(t, strings.Count(in.log.String(), "\n"), 1)
	equalJSON(t, in.log.String(), `{"_aws":{"Timestamp":1778576490000, "CloudWatchMetrics":[{"Namespace":"stepup",
		"Dimensions":[["Engine","Outcome"]], "Metrics":[{"Name":"Runs","Unit":"Count"},{"Name":"Duration","Unit":"Seconds"}]}]},
		"Engine":"postgres", "Outcome":"failed", "Runs":1, "Duration":90, "database":"app", "execution":"run-1"}`)
}

func TestApprovalWanted(t *testing.T) {
	in, plan := new(inbox), failed()
	plan.Outcome, plan.Findings = api.Planned, nil
	if err := in.notifier().ApprovalWanted(t.Context(), plan, plan.StartedAt.Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	equal(t, in.message.Get("Subject"), "stepup approval-requested: app 16.1")
	equal(t, in.message.Get("Message"), `stepup asks to upgrade app (postgres) from 15.4 to 16.1.

  1. Take a snapshot (us-east-1)
  2. Upgrade app (us-east-1) - OUTAGE

Answer by 2026-05-12T10:00:00Z:
  stepup approve run-1 --plan-id plan-1
  stepup approve run-1 --reject
`)
	event := in.events.Entries[0]
	equal(t, event.DetailType, "Approval Requested")
	equal(t, strings.Contains(event.Detail, `"expiresAt":"2026-05-12T10:00:00Z"`), true)
	equal(t, in.log.String(), "")
}

func TestLimitsOfSNSAndEventBridge(t *testing.T) {
	in, r := new(inbox), failed()
	r.Database, r.Engine, r.ARN = "é\n"+strings.Repeat("x", 250), "", ""
	for i := range 300 {
		r.Findings.Add(api.Block("many", "app", fmt.Sprint(i, strings.Repeat(" word", 200)), strings.Repeat("SELECT 1;\n", 100)))
	}
	if err := in.notifier().Ended(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	if subject := in.message.Get("Subject"); !regexp.MustCompile(`^[ -~]{1,99}$`).MatchString(subject) {
		t.Errorf("SNS would refuse the subject %q", subject)
	}
	if text, detail := in.message.Get("Message"), in.events.Entries[0].Detail; len(text) > 64<<10 || len(detail) > 4<<10 {
		t.Errorf("the message has %d bytes and the event %d", len(text), len(detail))
	}
	equal(t, len(in.events.Entries[0].Resources), 0)
	equal(t, strings.Contains(in.log.String(), `"Engine":"unknown"`), true) // a dimension cannot be empty
}

func TestOneChannelsTroubleSparesTheOthers(t *testing.T) {
	for want, in := range map[string]*inbox{"Publish": {topicDown: true}, "too busy": {busDrops: true}} {
		if err := in.notifier().Ended(t.Context(), failed()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
		equal(t, []bool{in.message != nil, len(in.events.Entries) > 0, in.log.Len() > 0}, []bool{!in.topicDown, !in.busDrops, true})
	}
}
