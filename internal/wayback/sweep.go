package wayback

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Sweep looks after every way back that no run is at work on. It returns a line for each.
func Sweep(ctx context.Context, w *workflow.Workflow) (news []string, err error) {
	records, err := w.Store.WayBacks(ctx, func(b *run.WayBack) bool {
		return b.Revert.Status == run.WritesStopped || b.Revert.Status == "" && b.Replication.Exists()
	})
	for _, b := range records {
		line, failure := tendUnlessBusy(ctx, w.For(api.Request{RoleARN: b.RoleARN}), b)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("the way back of %s: %s", b.Before.ID, rds.Explain(failure)))
		}
		if line != "" {
			news = append(news, line)
		}
	}
	return news, err
}

// tendUnlessBusy leaves a database to the run that holds its lock, and notifies when a way back becomes stuck or lost.
func tendUnlessBusy(ctx context.Context, w *workflow.Workflow, b *run.WayBack) (string, error) {
	if held, err := w.Store.Held(ctx, b.Before.ARN); held || err != nil {
		return "", err
	}
	ctx, cancel := workflow.Share(ctx, 0.5)
	defer cancel()
	was := b.Replication.Status
	line, err := tend(ctx, w, b)
	if is := b.Replication; is.Status != was && is.Trouble != "" && was != run.Lost {
		result := api.Result{Database: b.Before.ID, ARN: b.Before.ARN, TargetVersion: b.To, Summary: line}
		err = errors.Join(err, w.Notifier.WayBackInTrouble(ctx, result))
	}
	return line, err
}

// A chore is what a record needs next.
type chore int

const (
	noChore chore = iota
	reopenProduction
	unpublishGreen
	startFollowing
	removeReplication
	watchReplication
)

// switchoverTime is the longest that RDS may take over a switchover.
const switchoverTime = time.Hour + run.StartLag

func choreFor(b *run.WayBack, production database.Member, now time.Time) chore {
	switch r := b.Replication; {
	case b.Revert.Status == run.WritesStopped:
		return reopenProduction
	case b.Revert.Status != "" || !r.Exists():
		return noChore
	case r.Status == run.Published && b.SwitchedTo(production) && now.Before(r.Until.Add(r.For)):
		return startFollowing
	case r.Status == run.Published && !b.SwitchedTo(production) && now.Sub(r.Until) < switchoverTime:
		return noChore
	case r.Status == run.Published && !b.SwitchedTo(production):
		return unpublishGreen
	case r.Status == run.Lost || !now.Before(r.Until) || !b.SwitchedTo(production):
		return removeReplication
	}
	return watchReplication
}

func tend(ctx context.Context, w *workflow.Workflow, b *run.WayBack) (string, error) {
	production, old, err := sides(ctx, w, b)
	if err != nil {
		return "", err
	}
	id := b.Before.ID
	switch choreFor(b, primaryOf(production), w.Now()) {
	case reopenProduction:
		if err = reopen(ctx, w, b, primaryOf(production)); err == nil {
			return "Opened " + id + " for writes again, after a revert that was interrupted.", nil
		}
	case unpublishGreen:
		return "", abandonGreen(ctx, w, b)
	case startFollowing:
		if err = follow(ctx, w, b, production, old); err == nil {
			return standing(b), nil
		}
	case removeReplication:
		if err = remove(ctx, w, b, production, old); err == nil {
			return "Removed the replication from " + id + " to its old blue, which is kept.", nil
		}
	case watchReplication:
		return watch(ctx, w, b, production, old)
	case noChore:
	}
	return "", err
}

// abandonGreen removes the way back from a green that has not become production, if that is still there.
func abandonGreen(ctx context.Context, w *workflow.Workflow, b *run.WayBack) error {
	green, err := w.RDS.Node(ctx, b.Green.Ref)
	if err != nil && rds.Classify(err) == rds.NotFound || green.Status == "deleting" {
		b.Replication, err = run.Replication{}, nil
	} else if err == nil {
		err = unpublish(ctx, w, b, green)
	}
	if err != nil {
		return err
	}
	return w.Store.SaveWayBack(ctx, b)
}

func watch(ctx context.Context, w *workflow.Workflow, b *run.WayBack, production, old database.Database) (string, error) {
	r, began := &b.Replication, w.Now()
	answer, err := sqltask.Answer{Lost: true, Trouble: "old blue has been deleted"}, error(nil)
	if len(old.Members) > 0 {
		t := task(sqltask.Watch, b, old.Primary(), production.Primary())
		t.CapMB = plan.WALCapMB(production)
		answer, err = w.SQL(ctx, t)
	}
	switch {
	case err != nil:
		r.Status, r.Trouble = run.Stuck, fmt.Sprintf("it cannot be checked: %.500s", err)
	case answer.Lost:
		r.Status, r.Trouble = run.Lost, answer.Trouble
		return standing(b), errors.Join(w.Store.SaveWayBack(ctx, b), remove(ctx, w, b, production, old))
	case answer.Trouble != "":
		r.Status, r.Trouble = run.Stuck, answer.Trouble
	default:
		r.Status, r.Trouble, b.Since = run.Following, "", began
	}
	return standing(b), w.Store.SaveWayBack(ctx, b)
}

// standing says in a line where a record's replication stands.
func standing(b *run.WayBack) string {
	r, id := b.Replication, b.Before.ID
	switch r.Status {
	case run.Following:
		return fmt.Sprintf("The old blue of %s follows it, until %s.", id, moment(r.Until))
	case run.Stuck:
		return fmt.Sprintf("The way back of %s is stuck: %s. Until that is cleared, a revert cannot keep the writes since %s. To give it up, run: %s",
			id, r.Trouble, moment(b.Since), command("keep", b))
	default:
		return lost(b).Summary
	}
}

// reopen undoes a revert that has stopped writes and moved no name. It writes the record first, so
// that an invocation which is still at that revert cannot go on to rename.
func reopen(ctx context.Context, w *workflow.Workflow, b *run.WayBack, production database.Member) error {
	if err := w.Store.SaveWayBack(ctx, b); err != nil {
		return err
	}
	if _, err := w.SQL(ctx, task(sqltask.Reopen, b, database.Member{}, production)); err != nil {
		return err
	}
	b.Revert.Status = ""
	return w.Store.SaveWayBack(ctx, b)
}
