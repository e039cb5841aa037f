// Package wayback is the way back from an upgrade. It records each upgrade, has old blue follow
// production after a switchover, watches and removes that replication, and reverts.
package wayback

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Recall reads the record of the database's last upgrade, at planning. The run carries that record
// on if it resumes that upgrade, and otherwise begins a new one.
func Recall(ctx context.Context, w *workflow.Workflow, s *run.State) {
	j := &s.Production
	if j.Database.Kind == database.KindGlobal {
		return
	}
	stored, err := w.Store.WayBack(ctx, j.Database.Ref, s.Request.RoleARN)
	if err != nil && len(j.Plan.Hops) > 0 {
		j.Findings.Add(workflow.Skipped(j.Database.ID, "whether an earlier upgrade still has a way back", err))
	}
	j.Findings.Add(inTheWay(stored, j)...)
	if s.WayBack = recordFor(s, stored); len(j.Plan.Steps) == 0 && s.WayBack != nil && s.WayBack.Replication.Status == run.Published {
		j.Plan.Steps = append(j.Plan.Steps, followStep(j.Database, 0, s.WayBack.Replication.For)) // its run died after the switchover
	}
}

// inTheWay refuses an upgrade that would take the record from a replication or a revert which still needs it.
func inTheWay(stored *run.WayBack, j *run.Job) api.Findings {
	switch id := j.Database.ID; {
	case stored == nil || len(j.Plan.Hops) == 0:
	case stored.Revert.Status == run.WritesStopped || stored.Revert.Status == run.Renaming:
		return api.Findings{api.Block(api.RevertUnfinished, id, "A revert of "+id+" was interrupted.", "Finish it first:\n"+command("revert", stored))}
	case stored.Replication.Exists() && stored.SwitchedTo(j.Database.Primary()):
		return api.Findings{api.Block(api.WayBackOpen, id, fmt.Sprintf("The old blue of the upgrade to %s still follows %s.", stored.To, id),
			"Give up that way back first:\n"+command("keep", stored))}
	}
	return nil
}

// recordFor returns the record that a run's upgrade is to have. It is nil if there is no upgrade to record.
func recordFor(s *run.State, stored *run.WayBack) *run.WayBack {
	j := &s.Production
	primary := j.Database.Primary()
	if stored != nil && stored.Revert.Status == "" && stored.To == j.Plan.To && (primary.Version != stored.From() || primary.Upgrading()) {
		return stored
	} else if len(j.Plan.Hops) == 0 {
		return nil
	}
	record := &run.WayBack{Before: j.Database, To: j.Plan.To, RoleARN: s.Request.RoleARN, SQL: s.Request.SQL, BackupDays: primary.Traits.BackupDays}
	record.Local = !strings.HasPrefix(s.Execution.ID, "arn:")
	if stored != nil && stored.Replication.Status == run.Published { // on a green that this run may adopt
		record.Replication = stored.Replication
	}
	if record.Previous = inForce(stored, primary); record.Previous != nil {
		record.Previous = new(*record.Previous)
		record.Previous.Previous = nil
	}
	return record
}

// inForce returns the record of the last upgrade that took place, or nil.
func inForce(stored *run.WayBack, primary database.Member) *run.WayBack {
	if stored == nil || primary.Version != stored.From() || stored.Revert.Status != "" {
		return stored
	} else if stored.Previous == nil {
		return nil
	}
	previous := *stored.Previous
	previous.Revision = stored.Revision
	return &previous
}

// Note stores the record of an upgrade in place that is about to begin, so that it is there even if the run dies.
func Note(ctx context.Context, w *workflow.Workflow, s *run.State) {
	if b := s.WayBack; b != nil && s.Trial == nil && s.Production.Database.Primary().Version == b.From() {
		b.Since, b.Snapshot, b.SnapshotTaken = w.Now(), snapshotOf(s), s.Snapshot.Taken
		w.BestEffort(ctx, "record the upgrade for a revert", func(ctx context.Context) error { return overwrite(ctx, w, b) })
	}
}

func snapshotOf(s *run.State) string {
	if s.Snapshot.Restore == nil {
		return ""
	}
	return s.Snapshot.Restore.Snapshot
}

// overwrite stores a record whatever the store holds. Only the run that has the database's lock may.
func overwrite(ctx context.Context, w *workflow.Workflow, b *run.WayBack) error {
	stored, err := w.Store.WayBack(ctx, b.Before.Ref, b.RoleARN)
	if err != nil {
		return err
	} else if stored != nil {
		b.Revision = stored.Revision
	}
	return w.Store.SaveWayBack(ctx, b)
}

// outageBegan returns when the primary's first outage in this run was asked for, or the zero time.
func outageBegan(j *run.Job, from string) time.Time {
	for _, step := range j.Plan.Steps {
		if step.Member.ARN == j.Database.Primary().ARN && step.Outage && step.From == from && step.Status != api.StepWatching && !j.Findings.Has(api.UpgradeAdopted) {
			return step.StartedAt
		}
	}
	return time.Time{}
}

// command returns the command that reverts or keeps a record's database.
func command(verb string, b *run.WayBack) string {
	text := fmt.Sprintf("stepup %s --database %s --region %s", verb, b.Before.ID, b.Before.Region)
	if b.RoleARN != "" {
		text += " --role-arn " + plan.ShellWord(b.RoleARN)
	}
	if b.Local {
		text += " --local"
	}
	return text
}

// task returns a task about a record's two sides. A side that does not exist is the zero member.
func task(action sqltask.Action, b *run.WayBack, blue, green database.Member) sqltask.Task {
	return sqltask.Task{
		Action: action, SQL: *cmp.Or(b.SQL, &api.SQL{}), Engine: b.Before.Engine, Blue: sqltask.At(blue), Green: sqltask.At(green), To: b.To,
		Databases: b.Databases, Binlog: b.Replication.Binlog, Retain: b.Replication.For, OwnRetention: b.Replication.OwnRetention, Following: b.Replication.Usable(),
	}
}

// sides finds production by its name and the database from before the upgrade by its resource id.
// One that does not exist has no members.
func sides(ctx context.Context, w *workflow.Workflow, b *run.WayBack) (production, old database.Database, err error) {
	census := w.RDS.Census(ctx, []string{b.Before.Region})
	err = census.Unread[b.Before.Region]
	for _, db := range census.Databases { // a listing does not say all that a reading does
		switch {
		case err != nil:
		case db.Kind == b.Before.Kind && db.ID == b.Before.ID:
			production, err = w.RDS.Read(ctx, db.Ref)
		case len(db.Members) > 0 && db.Primary().ResourceID == b.Before.Primary().ResourceID:
			old, err = w.RDS.Read(ctx, db.Ref)
		}
	}
	if err != nil && rds.Classify(err) == rds.NotFound { // it has just been renamed
		err = fmt.Errorf("%w: a rename %w", err, workflow.ErrUnderWay)
	}
	return production, old, err
}

// primaryOf is Primary for a database that may not exist.
func primaryOf(db database.Database) database.Member {
	if len(db.Members) == 0 {
		return database.Member{}
	}
	return db.Primary()
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }
