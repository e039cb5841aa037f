package acceptance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/workflow"
)

func TestAResumedRunKeepsTheSnapshotAndTheGroups(t *testing.T) {
	t.Parallel()
	for _, pause := range []time.Duration{2 * time.Minute, 3 * time.Hour} {
		a := open(t, parse(t, tunedGlobal))
		first := a.runUntil(to("16.8", major), func(execution) bool { return len(a.RDS.Upgrades()) > 0 })
		a.wait(pause)
		r := a.run(to("16.8", major)).want(api.Upgraded)
		if r.Restore == nil || r.Restore.Snapshot != r.ownSnapshots()[0].ID {
			t.Errorf("after %s, the restore is %+v", pause, r.Restore)
		}
		for _, c := range first.Created {
			i := slices.IndexFunc(r.Created, func(other api.Created) bool {
				return other.Name == c.Name && other.Region == c.Region && other.Kind == c.Kind
			})
			if i < 0 {
				t.Errorf("after %s, %s is not listed", pause, c.Name)
			} else if isGroup := strings.HasSuffix(c.Kind, "-group"); isGroup != (r.Created[i].Remove == "") {
				t.Errorf("the %s %s has the command %q", c.Kind, c.Name, r.Created[i].Remove)
			}
		}
	}
}

func TestNothingIsOfferedForWhatHasNotChanged(t *testing.T) {
	t.Parallel()
	r := open(t, parse(t, global+"faults: {upgrades: [{region: eu-west-1, reason: It broke.}]}\n")).run(to("15.12"))
	equal(t, len(r.ownSnapshots()), 1)
	equal(t, r.Restore, nil)

	r = open(t, parse(t, `instances: [{id: app, engine: mysql, version: '8.0.40'}]
faults: {upgrades: [{reason: It broke.}]}
happenings: [{database: app, status: storage-full, onCall: ModifyDBInstance, after: 2m}]`)).run(to("8.0.44"))
	r.want(api.Unfinished)
	equal(t, r.HandBack, nil)
}

func TestOnlyRDSIsBlamedForItsAnswers(t *testing.T) {
	t.Parallel()
	refusal := &smithy.GenericAPIError{Code: "ValidationError"}
	from := func(service string, err error) error {
		return &smithy.OperationError{ServiceID: service, OperationName: "Call", Err: err}
	}
	equal(t, workflow.Trouble("app", from("RDS", refusal)).Code, api.RDSRefused)
	for _, err := range []error{errors.New("bad"), from("CloudWatch", refusal), from("RDS", from("STS", refusal)), from("RDS", errors.New("no credentials"))} {
		if f := workflow.Trouble("app", err); f.Code == api.RDSRefused || strings.Contains(f.Summary+f.Fix, "RDS") {
			t.Errorf("%v gives %+v", err, f)
		}
	}
}

// forgetful loses every note of how long to keep a copy.
type forgetful struct{ store.Table }

func (f forgetful) Put(ctx context.Context, item store.Item) error {
	if item.Kind == "copy" && strings.Contains(string(item.Data), "keptUntil") {
		return errors.New("the disk is full")
	}
	return f.Table.Put(ctx, item)
}

func TestKeepingACopyIsPromisedOnlyOnceRecorded(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, blueMySQL))
	a.Store.Table = forgetful{a.Store.Table}
	r := a.run(to("8.0.44", "rehearse: only", "keepCopyFor: 24h")).want(api.Planned, "warning copy-kept next sweep")
	equal(t, r.Rehearsal.KeptUntil, time.Time{})
}
