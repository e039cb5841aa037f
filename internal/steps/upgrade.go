package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// UpgradeSecondary starts every secondary whose turn has come.
func (w *Workflow) UpgradeSecondary(ctx context.Context, s *run.State) (run.Stage, error) {
	if progress.Next(s) != run.ToSecondary {
		return run.ToPrimary, nil
	}
	return w.startDue(ctx, s, true)
}

// UpgradePrimary starts the primary, and with it whatever RDS takes along.
func (w *Workflow) UpgradePrimary(ctx context.Context, s *run.State) (run.Stage, error) {
	return w.startDue(ctx, s, false)
}

func (w *Workflow) startDue(ctx context.Context, s *run.State, secondaries bool) (run.Stage, error) {
	// In this order, any call of the run's that shows in the database has its claim recalled.
	err := w.refresh(ctx, s)
	claims, unrecalled := w.Store.Claims(ctx, s)
	// An invocation that finds another one sending leaves the rest to it, until the next round.
	if recalled := progress.Recall(s, claims, w.Now()); recalled || err != nil {
		return run.ToPoll, err
	}
	for _, step := range s.Steps(api.UpgradeMember) {
		switch {
		case step.First != secondaries || !progress.Due(s, step):
		case w.underway(ctx, s, step):
			progress.Launch(s, step, api.StepWatching, w.Now())
		case unrecalled != nil:
			w.cannotCheck(s, "the lock", unrecalled)
		case !w.cleared(ctx, s, step):
		case w.claim(ctx, s, step):
			w.send(ctx, s, step)
		default:
			return run.ToPoll, nil
		}
	}
	if progress.Next(s) == run.ToLogs {
		return run.ToLogs, nil
	}
	return run.ToPoll, nil
}

// underway reports whether RDS may be at a step's upgrade already. Under a status that is new to us,
// only its events can tell an upgrade from other work.
func (w *Workflow) underway(ctx context.Context, s *run.State, step *api.Step) bool {
	return progress.Underway(s, step) || !s.Member(step).Idle() && !step.Watch.Watched && w.evidence(ctx, s, step).Began
}

// cleared reports whether the gates, and the database as just read, allow a step's call. An earlier
// run may have sent it too, so any sign of an attempt is watched rather than repeated.
func (w *Workflow) cleared(ctx context.Context, s *run.State, step *api.Step) bool {
	if _, err := w.mayChange(ctx, s); err != nil {
		w.cannotCheck(s, "the lock", err)
		return false
	}
	moved := progress.Moved(s)
	if len(moved) > 0 && !s.Changed() {
		s.Prepared = false // back to planning
		return false
	}
	if s.Findings.Add(moved...); s.Findings.Blocked() || recheck(s) {
		return false
	}
	members, db := []database.Member{s.Member(step)}, s.Database
	for _, other := range progress.Along(s, step) {
		members = append(members, s.Member(other))
	}
	if progress.InFlight(s) { // a sibling's upgrade shows on the global database; RDS says whether it takes another
		db.Status = database.Available
	}
	if resource, what, busy := progress.Busy(db, members); busy {
		w.holdBack(s, resource, what)
		return false
	}
	if w.attempted(ctx, s, step) {
		progress.Launch(s, step, api.StepWatching, w.Now())
		return false
	}
	if _, closed := progress.Closed(s, w.Now()); closed && !progress.Begun(s) {
		s.Prepared = false // back to the gates
		return false
	}
	// Prepare has read the alarms, but this call may have been held back for long since.
	if _, err := w.checkAlarms(ctx, s); err != nil {
		w.cannotCheck(s, "the alarms", err)
		return false
	}
	return !s.Findings.Blocked()
}

// claim reports whether this invocation has won the right to send a step's call.
func (w *Workflow) claim(ctx context.Context, s *run.State, step *api.Step) bool {
	claim := progress.NextClaim(s, step, w.Now())
	err := w.Store.Claim(ctx, s, claim)
	if err == nil {
		s.Claimed = claim.Number
		return true
	}
	if errors.Is(err, store.ErrConflict) {
		var claims []run.Claim
		claims, err = w.Store.Claims(ctx, s)
		progress.Recall(s, claims, w.Now())
	}
	if err != nil {
		w.cannotCheck(s, "the lock", err)
	}
	return false
}

// cannotCheck holds a call back until what guards it can be read, or patience runs out.
func (w *Workflow) cannotCheck(s *run.State, what string, err error) {
	if !progress.InFlight(s) && !progress.Patient(s, "cannot check "+what+": "+rds.Explain(err), w.Now()) {
		s.Findings.Add(trouble(s, err))
	}
}

// attempted reports whether RDS's record shows a try at the step's call, in any region that it covers.
func (w *Workflow) attempted(ctx context.Context, s *run.State, step *api.Step) bool {
	if seen := w.evidence(ctx, s, step); seen.Failed || seen.Began && !step.Watch.Watched {
		return true
	}
	return step.Call == api.ModifyGlobalCluster &&
		slices.ContainsFunc(progress.Along(s, step), func(other *api.Step) bool { return w.evidence(ctx, s, other).Failed })
}

func (w *Workflow) send(ctx context.Context, s *run.State, step *api.Step) {
	target, sent := step.Member, w.Now()
	if step.Call == api.ModifyGlobalCluster {
		target = s.Database.Ref
	}
	err := w.RDS.Modify(ctx, target, rds.Change{Version: step.To, Major: step.Major, Groups: progress.GroupsFor(s, step)})
	w.Log.InfoContext(ctx, "upgrade sent", "execution", s.Execution.Name, "call", step.Call, "resource", target.ARN, "version", step.To, "error", err)
	if err == nil {
		progress.Launch(s, step, api.StepRequested, sent)
		return
	}
	answer := "RDS answers " + rds.Explain(err)
	switch class := rds.Classify(err); {
	case class == rds.Unanswered:
		w.holdBack(s, target.ID, answer)
		progress.Launch(s, step, api.StepUncertain, sent)
	case class == rds.Throttled:
		w.holdBack(s, target.ID, answer)
	case w.refresh(ctx, s) == nil && progress.Underway(s, step): // refused because it has been accepted before
		progress.Launch(s, step, api.StepWatching, sent)
	case class == rds.Busy && !progress.Headless(s, step):
		step.Watch.Refusal = answer
		w.holdBack(s, target.ID, answer)
	default:
		step.End(api.StepRefused, w.Now())
		s.Findings.Add(refusal(s, step, err))
	}
}

// holdBack waits for a member. While a sibling is upgrading, that is expected and has no limit.
func (w *Workflow) holdBack(s *run.State, resource, what string) {
	if !progress.InFlight(s) {
		progress.Await(s, resource, what, w.Now())
	}
}

func refusal(s *run.State, step *api.Step, err error) api.Finding {
	finding := trouble(s, err)
	finding.Resource = step.Member.ID
	if finding.Code != api.RDSRefused {
		return finding
	}
	finding.Summary = fmt.Sprintf("RDS refused to upgrade %s to %s: %s.", step.Member.ID, step.To, rds.Explain(err))
	globalMinor := s.Database.Kind == database.KindGlobal && !step.Major && rds.Code(err) == "InvalidParameterValue"
	switch {
	case progress.Headless(s, step):
		finding.Fix = "Add an instance to each secondary that has none, and run the same request again."
	case globalMinor && step.Call == api.ModifyGlobalCluster:
		finding.Fix = "Leave strategy out, to upgrade member by member."
	case globalMinor && version.IsMySQL(s.Database.Engine):
		finding.Code, finding.Fix = api.GlobalMinorRefused, plan.ManualGlobalMinor
	}
	return finding
}
