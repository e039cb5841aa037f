package inplace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Adopt starts watching each upgrade that may be under way already, whoever asked for it.
func Adopt(ctx context.Context, w *workflow.Workflow, j *run.Job) {
	for _, step := range j.Steps(api.UpgradeMember) {
		if underway(j, step) {
			for _, each := range append(along(j, step), step) {
				each.Watch.After = w.AttemptBegins(ctx, j.Member(each))
			}
			launch(j, step, api.StepWatching, w.Now())
		}
	}
}

// Open lets a prepared hop's upgrades be sent, and marks where the record of each attempt will begin.
func Open(ctx context.Context, w *workflow.Workflow, j *run.Job) {
	for _, step := range j.Steps(api.UpgradeMember) {
		if step.Status == api.StepPlanned {
			step.Watch.After = w.AttemptBegins(ctx, j.Member(step))
		}
	}
	j.Status = run.Prepared
}

// StartSecondaries starts every secondary whose turn has come.
func StartSecondaries(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	if next(s.Job()) != run.StartingSecondaries {
		return run.StartingPrimary, nil
	}
	return starter{w, s, s.Job()}.startDue(ctx, true)
}

// StartPrimary starts the primary, and with it whatever RDS takes along.
func StartPrimary(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	return starter{w, s, s.Job()}.startDue(ctx, false)
}

type starter struct {
	*workflow.Workflow
	state *run.State
	job   *run.Job
}

func (w starter) startDue(ctx context.Context, secondaries bool) (run.Phase, error) {
	s, j := w.state, w.job
	// In this order, any call of the run's that shows in the database has its claim recalled.
	err := w.Refresh(ctx, j)
	claims, unrecalled := w.Store.Claims(ctx, s)
	// An invocation that finds another one sending leaves the rest to it, until the next round.
	if len(unknownClaims(s, claims)) > 0 || err != nil {
		recall(s, claims, w.Now())
		return run.Upgrading, err
	}
	for _, step := range j.Steps(api.UpgradeMember) {
		switch {
		case step.First != secondaries || !due(j, step):
		case w.attempted(ctx, step):
			launch(j, step, api.StepWatching, w.Now())
		case unrecalled != nil:
			w.cannotCheck(unrecalled)
		case !w.start(ctx, step):
			return run.Upgrading, nil
		}
	}
	if next(j) == run.ReadingLogs {
		return run.ReadingLogs, nil
	}
	return run.Upgrading, nil
}

// attempted reports whether RDS shows any sign of a step's upgrade, in any region that its call
// covers. An earlier run may have sent it, so that is watched rather than repeated. Under a status
// that is new to us, only the events can tell an upgrade from other work.
func (w starter) attempted(ctx context.Context, step *api.Step) bool {
	j := w.job
	if underway(j, step) {
		return true
	}
	seen := evidenceOf(ctx, w.Workflow, j, step)
	begun := seen.Began && !step.Watch.Watched
	if !j.Member(step).Idle() || len(j.Moved()) > 0 { // what else the record shows is some other change's
		return begun && !j.Member(step).Idle()
	}
	return begun || seen.Failed || step.Call == api.ModifyGlobalCluster &&
		slices.ContainsFunc(along(j, step), func(other *api.Step) bool { return evidenceOf(ctx, w.Workflow, j, other).Failed })
}

// start sends a step's call if nothing is in the way. It reports whether other steps may be started after it.
func (w starter) start(ctx context.Context, step *api.Step) (goOn bool) {
	members := []database.Member{w.job.Member(step)}
	for _, other := range along(w.job, step) {
		members = append(members, w.job.Member(other))
	}
	goOn = true
	_, err := w.BeginOutage(ctx, w.state, members, func() {
		if goOn = w.claim(ctx, step); goOn {
			w.send(ctx, step)
		}
	})
	if err != nil {
		w.cannotCheck(err)
	}
	return goOn
}

// claim reports whether this invocation has won the right to send a step's call.
func (w starter) claim(ctx context.Context, step *api.Step) bool {
	s := w.state
	claim := run.Claim{Number: s.Claimed + 1, Member: step.Member.ARN, At: w.Now()}
	err := w.Store.Claim(ctx, s, claim)
	if err == nil {
		s.Claimed = claim.Number
		return true
	}
	if errors.Is(err, store.ErrConflict) {
		var claims []run.Claim
		claims, err = w.Store.Claims(ctx, s)
		recall(s, claims, w.Now())
	}
	if err != nil {
		w.cannotCheck(err)
	}
	return false
}

// cannotCheck holds a call back until the lock and the alarms can be read, or patience runs out.
func (w starter) cannotCheck(err error) {
	if j := w.job; !j.InFlight() {
		if j.WaitFor(workflow.CannotCheck(err), w.Now()); j.OutOfPatience(w.Now()) {
			j.Findings.Add(workflow.Trouble(w.state.Request.Database, err))
		}
	}
}

func (w starter) send(ctx context.Context, step *api.Step) {
	j, target, sent := w.job, step.Member, w.Now()
	if step.Call == api.ModifyGlobalCluster {
		target = j.Database.Ref
	}
	change := rds.Change{Version: step.To, Major: step.Major}
	if step.Major {
		change.Groups = j.GroupsFor(j.Member(step))
	}
	err := w.RDS.Modify(ctx, target, change)
	w.Log.InfoContext(ctx, "upgrade sent", "execution", w.state.Execution.Name, "call", step.Call, "resource", target.ARN, "version", step.To, "error", err)
	if err == nil {
		launch(j, step, api.StepRequested, sent)
		return
	}
	answer := "RDS answers " + rds.Explain(err)
	switch class := rds.Classify(err); {
	case class == rds.Unanswered:
		j.HoldBack(target.ID, answer, w.Now())
		launch(j, step, api.StepUncertain, sent)
	case class == rds.Throttled:
		j.HoldBack(target.ID, answer, w.Now())
	case w.Refresh(ctx, j) == nil && underway(j, step): // refused because it has been accepted before
		launch(j, step, api.StepWatching, sent)
	case class == rds.Busy && !headless(j, step):
		step.Watch.Refusal = answer
		j.HoldBack(target.ID, answer, w.Now())
	default:
		step.End(api.StepRefused, w.Now())
		j.Findings.Add(refusal(j, step, err))
	}
}

func refusal(j *run.Job, step *api.Step, err error) api.Finding {
	finding := workflow.Trouble(step.Member.ID, err)
	if finding.Code != api.RDSRefused {
		return finding
	}
	finding.Summary = fmt.Sprintf("RDS refused to upgrade %s to %s: %s.", step.Member.ID, step.To, rds.Explain(err))
	globalMinor := j.Database.Kind == database.KindGlobal && !step.Major && rds.Code(err) == "InvalidParameterValue"
	switch {
	case headless(j, step):
		finding.Fix = "Add an instance to each secondary that has none, and run the same request again."
	case globalMinor && step.Call == api.ModifyGlobalCluster:
		finding.Fix = "Leave strategy out, to upgrade member by member."
	case globalMinor && version.IsMySQL(j.Database.Engine):
		finding.Code, finding.Fix = api.GlobalMinorRefused, manualGlobalMinor
	}
	return finding
}
