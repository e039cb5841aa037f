package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// steadyReadings is how many readings in a row green must look ready: RDS calls a deployment
// available while its instances are still being modified.
const steadyReadings = 3

// BlueGreen builds green, sends it through the workflow's own states for whatever RDS has left
// undone, and switches over once the gates allow. Every ending before that comes back here.
func (w *Workflow) BlueGreen(ctx context.Context, s *run.State) (run.Stage, error) {
	progress.Return(s, w.Now())
	if s.Green == nil {
		s.Green, s.Tidy = &run.Green{}, run.ToBlueGreen
		s.Steps(api.BuildGreen)[0].Begin(api.StepRunning, w.Now())
	}
	if !s.Findings.Blocked() && s.Crash == nil {
		if next := w.persevere(ctx, s, w.advanceGreen); s.Completed || !s.Findings.Blocked() {
			return next, nil
		}
	}
	if !w.disposeOfGreen(ctx, s) {
		return run.ToWait, nil
	}
	return run.ToReport, nil
}

// deployment finds the run's deployment, which may be an earlier run's.
func (w *Workflow) deployment(ctx context.Context, s *run.State) (plan.Deployment, bool, error) {
	deployments, err := w.RDS.Deployments(ctx, s.Database)
	i := slices.IndexFunc(deployments, func(d plan.Deployment) bool { return d.Name == plan.DeploymentName(s.Database, s.Plan) })
	if i < 0 {
		return plan.Deployment{}, false, err
	}
	if d := deployments[i]; d.Status != "DELETING" {
		s.Green.Deployment = d.ID
		noteCreated(s, plan.CreatedDeployment(d.Region, d.ID, true))
	}
	return deployments[i], true, nil
}

func (w *Workflow) advanceGreen(ctx context.Context, s *run.State) (run.Stage, error) {
	known := s.Green.Deployment != ""
	d, exists, err := w.deployment(ctx, s)
	if err != nil {
		return "", err
	}
	if !known && d.Status == "SWITCHOVER_COMPLETED" { // Prepare has just found the database short of the target
		forgetCreated(s, d.ID)
		s.Findings.Add(api.Block(api.BlueGreenPrerequisite, s.Database.ID, "The completed deployment "+d.ID+" has the name that this one needs.",
			"Delete it, which leaves its databases alone: "+plan.CreatedDeployment(d.Region, d.ID, false).Remove))
		return run.ToReport, nil
	}
	if s.Steps(api.SwitchOver)[0].Status.InFlight() || d.Switched() {
		return w.watchSwitchover(ctx, s, d)
	}
	if ok, err := w.mayChange(ctx, s); !ok {
		return run.ToWait, err
	}
	if d.Upgrade == "IN_PROGRESS" && d.Status != "DELETING" {
		s.Green.UpgradingFrom, s.Green.UpgradingUntil = cmp.Or(s.Green.UpgradingFrom, w.Now()), w.Now()
	}
	switch {
	case s.Green.Deployment != "" && (!exists || d.Status == "DELETING"):
		s.Findings.Add(api.Block(api.GreenFailed, s.Database.ID, "Someone has deleted the blue/green deployment.", "Run the request again to make a new one."))
	case d.Status == "DELETING": // an earlier run's, whose name this one needs
	case !exists:
		return run.ToWait, w.createDeployment(ctx, s)
	case d.Region != s.Database.Region: // its primary is where blue's was before a failover
		return run.ToWait, w.replaceGreen(ctx, s)
	case d.Status == "INVALID_CONFIGURATION", d.Status == "PROVISIONING_FAILED", d.Upgrade == "FAILED":
		w.diagnoseGreen(ctx, s, d, fmt.Sprintf("The blue/green deployment is %s: %s", d.Status, cmp.Or(d.Details, "green's upgrade failed")))
	case d.Status == "AVAILABLE", d.Status == "SWITCHOVER_FAILED":
		return w.readyGreen(ctx, s, d)
	}
	s.Waiting = "the blue/green deployment is " + d.Status
	return run.ToWait, nil
}

func (w *Workflow) createDeployment(ctx context.Context, s *run.State) error {
	if err := w.refresh(ctx, s); err != nil {
		return err
	}
	if s.Findings.Add(progress.Moved(s)...); s.Findings.Blocked() {
		return nil
	}
	var change rds.Change
	if hop, taken := plan.GreenHop(s.Database, s.Plan); taken {
		change = rds.Change{Version: hop.To, Groups: progress.GroupsFor(s, &api.Step{Member: s.Database.Primary().Ref, Major: hop.Major})}
	}
	marks := tags(s)
	marks[api.GreenTag] = "true"
	err := w.RDS.CreateDeployment(ctx, s.Database.Ref, plan.DeploymentName(s.Database, s.Plan), change, marks)
	if err == nil {
		_, _, err = w.deployment(ctx, s) // so that it is on record if the run is stopped now
	}
	return err
}

// replaceGreen removes an earlier run's green that no longer fits blue. A new one follows.
func (w *Workflow) replaceGreen(ctx context.Context, s *run.State) error {
	s.Waiting = "removing an earlier green that no longer fits"
	err := w.removeGreen(ctx, s)
	if err == nil {
		forgetCreated(s, s.Green.Deployment)
		s.Green.Deployment = ""
	}
	return err
}

// readyGreen takes an available deployment to its switchover.
func (w *Workflow) readyGreen(ctx context.Context, s *run.State, d plan.Deployment) (run.Stage, error) {
	g := s.Green
	green, err := w.readGreen(ctx, d)
	if err != nil && rds.Classify(err) == rds.NotFound {
		w.diagnoseGreen(ctx, s, d, "Someone has deleted green")
		return run.ToWait, nil
	} else if err != nil {
		return "", err
	}
	notYet := func(what string) (run.Stage, error) {
		g.Steady, g.AtGates, s.Waiting = 0, false, what
		return run.ToWait, nil
	}
	if _, what, busy := progress.Busy(green, green.Members); busy || len(green.Members) == 0 {
		return notYet(what)
	}
	reached := s.Plan.From
	if hop, taken := plan.GreenHop(s.Database, s.Plan); g.Finished {
		reached = s.Plan.To
	} else if taken {
		reached = hop.To
	}
	// A failed upgrade leaves green on blue's version. On any other, it was made from an older blue.
	if m := green.Primary(); !m.At(reached) && m.Version != s.Plan.From && m.Version != s.Database.Primary().Version && !g.Finished {
		return run.ToWait, w.replaceGreen(ctx, s)
	}
	if unsound := progress.Verify(green.Members, reached); len(unsound) > 0 {
		w.diagnoseGreen(ctx, s, d, fmt.Sprintf("Green should be replicating on %s, and %s", reached, progress.Standing(green)))
		return run.ToWait, nil
	}
	if !g.Finished {
		if rest := plan.ForGreen(progress.StandInRequest(s.Request), s.Plan, green, plan.Counterparts(s.Database, green, d.Members)); len(rest.Steps) > 0 {
			return progress.Enter(s, green, rest), nil
		}
		g.Finished = true
	}
	if behind := w.lag(ctx, s, green); behind != "" {
		return notYet(behind)
	}
	if g.Steady++; g.Steady < steadyReadings {
		return run.ToWait, nil
	}
	if build := s.Steps(api.BuildGreen)[0]; build.Status != api.StepDone {
		build.End(api.StepDone, w.Now())
	}
	if s.Waiting = ""; !g.AtGates {
		g.AtGates = true
		return run.ToPrepare, nil
	}
	return run.ToWait, w.switchOver(ctx, s, d)
}

// lag says how far green is behind, if that is too far to switch over. RDS checks it again itself.
func (w *Workflow) lag(ctx context.Context, s *run.State, green database.Database) string {
	gauge := plan.LagGauge(s.Database, s.Plan, green)
	value, err := w.RDS.Latest(ctx, gauge.On, gauge.Metric, w.Now())
	switch {
	case err != nil:
		s.Findings.Add(skipped(green.ID, "how far green is behind", err))
	case value < 0 || value > gauge.Limit:
		return "green is catching up, by " + gauge.Metric
	}
	return ""
}

// diagnoseGreen ends the run on a green that has failed, with the cause from its logs.
func (w *Workflow) diagnoseGreen(ctx context.Context, s *run.State, d plan.Deployment, what string) {
	if green, err := w.readGreen(ctx, d); err == nil && len(green.Members) > 0 {
		// Green is new, so all of its record is this deployment's.
		a := w.readAttempt(ctx, green.Primary(), w.Now().Add(-eventRetention))
		w.dig(ctx, a, green.Primary())
		s.Findings.Add(append(attribute(a.diagnosis.Findings(), green.Primary()), gaps(a, green.Primary())...)...)
	}
	s.Findings.Add(api.Block(api.GreenFailed, s.Database.ID, strings.TrimSuffix(what, ".")+". Blue is serving as before.",
		"Clear the cause on blue, and run the request again."))
	progress.FailGreen(s, api.BuildGreen, w.Now())
}

// disposeOfGreen removes a green that has failed or is no longer wanted, and reports whether the run
// is done with it. A sound green that has only met a closed gate is kept for the next run to adopt.
func (w *Workflow) disposeOfGreen(ctx context.Context, s *run.State) bool {
	unwanted := s.Findings.Has(api.CancelledByPerson) || s.Steps(api.BuildGreen)[0].Status == api.StepFailed
	if !unwanted || s.Findings.Has(api.Locked) || s.Steps(api.SwitchOver)[0].Status.InFlight() {
		return true
	}
	s.Green.AbandonedAt = cmp.Or(s.Green.AbandonedAt, w.Now())
	err := w.removeGreen(ctx, s)
	if err == nil {
		forgetCreated(s, s.Green.Deployment)
		return true
	}
	s.Waiting = "removing green: " + rds.Explain(err)
	if mayClear(err) && w.Now().Sub(s.Green.AbandonedAt) < removalPatience {
		return false
	}
	s.Green.Unremovable = rds.Explain(err)
	return true
}

// errProtected stands between lifting green's deletion protection and reading that it is lifted.
var errProtected = errors.New("green has blue's deletion protection")

func (w *Workflow) removeGreen(ctx context.Context, s *run.State) error {
	d, exists, err := w.deployment(ctx, s)
	if !exists || d.Status == "DELETING" || d.Switched() {
		return err
	}
	green, err := w.readGreen(ctx, d)
	if err != nil && rds.Classify(err) != rds.NotFound {
		return err
	}
	protected := plan.ProtectedGreen(s.Database, green)
	for _, ref := range protected {
		if err := w.RDS.Unprotect(ctx, ref); err != nil {
			return err
		}
	}
	if err = w.RDS.DeleteDeployment(ctx, d.Region, d.ID); err != nil && len(protected) > 0 && rds.Classify(err) == rds.Refused {
		return errProtected
	}
	return err
}

// readGreen returns no members while the deployment has no target yet.
func (w *Workflow) readGreen(ctx context.Context, d plan.Deployment) (database.Database, error) {
	target, ok := database.ParseARN(d.Target)
	if !ok {
		return database.Database{}, nil
	}
	target.Region = d.Region
	return w.RDS.Read(ctx, target)
}
