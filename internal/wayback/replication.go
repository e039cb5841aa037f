package wayback

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// BeforeSwitchover records the upgrade and, where the request asks for a way back, has green keep
// its changes from now on. That can only be done now: a slot that is made late loses rows without an error.
func BeforeSwitchover(ctx context.Context, w *workflow.Workflow, s *run.State, deployment string, green database.Member) error {
	j, b := &s.Production, s.WayBack
	if b == nil {
		return nil
	}
	b.Deployment, b.Green, b.Since, b.Snapshot = deployment, &green, w.Now(), snapshotOf(s)
	if s.Request.WayBack == nil {
		w.BestEffort(ctx, "record the upgrade for a revert", func(ctx context.Context) error {
			if b.Replication.Exists() && b.SQL != nil { // an earlier run's
				_ = unpublish(ctx, w, b, green)
			}
			return overwrite(ctx, w, b)
		})
		return nil
	}
	// The record comes first, so that nothing is ever on green that a sweep does not know of.
	b.Replication = run.Replication{Status: run.Published, For: s.Request.FollowFor(), Until: w.Now()}
	if err := overwrite(ctx, w, b); err != nil {
		return err
	}
	answer, err := w.SQL(ctx, task(sqltask.Publish, b, j.Database.Primary(), green))
	if j.Findings.Add(answer.Findings.About(j.Database.ID)...); err != nil {
		j.Findings.Add(api.Block(api.WayBackUnsupported, j.Database.ID, fmt.Sprintf("The way back could not be prepared on green, so there was no switchover: %.500s.", err),
			"Clear that cause and run the request again, which adopts this green. Or leave wayBack out."))
	}
	b.Databases, b.Replication.OwnRetention = answer.Databases, answer.OwnRetention
	return overwrite(ctx, w, b)
}

// unpublish removes the way back from a green that has not become production.
func unpublish(ctx context.Context, w *workflow.Workflow, b *run.WayBack, green database.Member) error {
	_, err := w.SQL(ctx, task(sqltask.Unpublish, b, database.Member{}, green))
	if err == nil {
		b.Replication = run.Replication{}
	}
	return err
}

// errNotYet begins the sentence about something that RDS has yet to do.
var errNotYet = errors.New("RDS has yet")

// follow has old blue follow production after the switchover. Afterwards it is following or lost, unless there is an error.
func follow(ctx context.Context, w *workflow.Workflow, b *run.WayBack, production, old database.Database) error {
	r := &b.Replication
	if len(old.Members) == 0 || len(production.Members) == 0 || !old.Primary().Ready() {
		return fmt.Errorf("%w to show old blue as available under its new name", errNotYet)
	}
	if version.IsMySQL(b.Before.Engine) && r.Binlog.File == "" {
		if err := readCoordinates(ctx, w, b, production.Primary()); err != nil {
			return err
		}
	}
	if !r.Fenced {
		if r.Fenced = true; w.Store.SaveWayBack(ctx, b) != nil {
			return fmt.Errorf("%w: the way back cannot be recorded", store.ErrUnavailable)
		}
	}
	if version.IsAurora(b.Before.Engine) { // until then it takes no writes, not even by replication
		if gone, err := w.RDS.ForgetDeployment(ctx, b.Before.Region, b.Deployment); !gone {
			return errors.Join(err, fmt.Errorf("%w to delete the completed deployment", errNotYet))
		}
	}
	answer, err := w.SQL(ctx, task(sqltask.Follow, b, old.Primary(), production.Primary()))
	if err != nil {
		return err
	} else if answer.Again {
		return fmt.Errorf("old blue has not caught up yet: %s", answer.Trouble)
	}
	if r.Status, r.Until = run.Following, w.Now().Add(r.For); answer.Lost {
		r.Status, r.Trouble = run.Lost, answer.Trouble
	}
	return w.Store.SaveWayBack(ctx, b)
}

// Another event gives the position of a crash recovery, which is older.
var coordinatesEvent = regexp.MustCompile(`(?i)binary log coordinates in green environment after switchover\W+(?:file\W+)?([\w-]+\.\d+)\D+(\d+)`)

// readCoordinates finds where green's binary log stood at the switchover. The event's source is green's writer, under either name.
func readCoordinates(ctx context.Context, w *workflow.Workflow, b *run.WayBack, production database.Member) error {
	for _, m := range []database.Member{*b.Green, production} {
		writer, _ := m.LogHost()
		events, err := w.RDS.Events(ctx, writer, b.Since.Add(-run.Skew))
		if err != nil && rds.Classify(err) != rds.NotFound {
			return err
		}
		if at, found := coordinatesIn(events); found {
			b.Replication.Binlog = at
			return nil
		}
	}
	return fmt.Errorf("%w to give the binary log coordinates of the switchover", errNotYet)
}

func coordinatesIn(events []database.Event) (at sqltask.Coordinates, found bool) {
	for _, e := range events {
		if match := coordinatesEvent.FindStringSubmatch(e.Message); match != nil {
			at.File, found = match[1], true
			at.Position, _ = strconv.ParseInt(match[2], 10, 64) // the pattern admits only digits
		}
	}
	return at, found
}

// remove takes the replication off production, and off old blue if that is there. Old blue stays, read-only.
func remove(ctx context.Context, w *workflow.Workflow, b *run.WayBack, production, old database.Database) error {
	blue := primaryOf(old)
	if !blue.Ready() { // a stopped one must not keep production's slot alive
		blue = database.Member{}
	}
	if b.SwitchedTo(primaryOf(production)) {
		if _, err := w.SQL(ctx, task(sqltask.Unpublish, b, blue, production.Primary())); err != nil {
			return err
		}
	}
	b.Replication.Status = run.Removed
	return w.Store.SaveWayBack(ctx, b)
}

// followPatience covers the ten minutes that old blue's new name can take to resolve.
const followPatience = 30 * time.Minute

// openWayBack is the step that follows the switchover.
func (r runner) openWayBack(ctx context.Context, step *api.Step) (done bool, _ error) {
	b := r.record
	production, old, err := sides(ctx, r.Workflow, b)
	if err == nil && b.Replication.Status == run.Published {
		err = follow(ctx, r.Workflow, b, production, old)
	}
	switch {
	case err != nil && r.Now().Sub(step.StartedAt) < followPatience:
		r.job.Waiting = rds.Explain(err)
		return false, nil
	case err != nil:
		r.job.Findings.Add(api.Block(api.WayBackLost, b.Before.ID,
			fmt.Sprintf("%s is upgraded, but old blue does not follow it, so a revert would lose the writes since %s: %.500s.", b.Before.ID, moment(b.Since), rds.Explain(err)),
			"Clear that cause and run the same request again: production keeps its changes for old blue meanwhile. Or give the way back up:\n"+command("keep", b)))
	case !b.Replication.Usable():
		r.job.Findings.Add(lost(b))
		r.BestEffort(ctx, "remove the lost way back", func(ctx context.Context) error { return remove(ctx, r.Workflow, b, production, old) })
	}
	if version.IsAurora(b.Before.Engine) && err == nil {
		r.state.ForgetCreated(b.Deployment)
	}
	return true, nil
}

func lost(b *run.WayBack) api.Finding {
	return api.Block(api.WayBackLost, b.Before.ID,
		fmt.Sprintf("%s is upgraded and serving, but old blue can no longer follow it: %s. A revert would lose the writes since %s.", b.Before.ID, b.Replication.Trouble, moment(b.Since)),
		"Decide soon whether to stay on the new version. To go back without those writes:\n"+command("revert", b)+" --accept-lost-writes")
}
