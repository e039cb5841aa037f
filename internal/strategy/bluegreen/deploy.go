package bluegreen

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Deploy builds green, sends it through the workflow's own states for whatever RDS has left undone,
// and switches over once the gates allow. Every ending before that comes back here.
func Deploy(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j, phase := &s.Production, run.BuildingGreen
	if s.Trial != nil {
		Strategy{}.EndTrial(s, w.Now())
	}
	if s.Green == nil {
		s.Green, s.Cleanup = &run.Green{}, run.ToBlueGreen
		buildStep(s).Begin(api.StepRunning, w.Now())
	}
	if s.Phase == run.SwitchingOver {
		phase = s.Phase
	}
	if !j.Findings.Blocked() && s.Crash == nil {
		if next := w.RetryOrBlock(ctx, s, phase, advance); j.Status == run.Completed || !j.Findings.Blocked() {
			return next, nil
		}
	}
	if unwanted(s) && !(deployer{w, s, j}).discard(ctx) {
		return run.RemovingGreen, nil
	}
	return run.Ending, nil
}

type deployer struct {
	*workflow.Workflow
	state *run.State
	blue  *run.Job
}

func advance(ctx context.Context, flow *workflow.Workflow, s *run.State) (run.Phase, error) {
	w := deployer{flow, s, &s.Production}
	d, err := w.find(ctx)
	if err != nil {
		return "", err
	}
	decided := onDeployment(s, d)
	if decided.action != stop {
		w.note(d)
	}
	if decided.action == watchSwitchover {
		return w.watchSwitchover(ctx, d)
	}
	if ok, err := w.MayChange(ctx, s); !ok {
		return run.BuildingGreen, err
	}
	return w.act(ctx, decided, d, database.Database{})
}

// find returns the deployment of the run's name, which may be an earlier run's, or else one that an
// earlier run made for another target. It has no ID if there is none.
func (w deployer) find(ctx context.Context) (database.Deployment, error) {
	deployments, err := w.RDS.Deployments(ctx, w.blue.Database)
	for _, d := range deployments {
		if d.Name == deploymentName(w.blue.Database, w.blue.Plan) {
			return d, nil
		}
	}
	if earlier := unswitched(w.blue.Database, deployments); len(earlier) > 0 {
		return earlier[0], nil
	}
	return database.Deployment{}, err
}

// note records a deployment as the run's, and how long RDS is seen to upgrade its green.
func (w deployer) note(d database.Deployment) {
	g := w.state.Green
	if gone(d) {
		return
	}
	g.Deployment = d.ID
	w.state.NoteCreated(createdDeployment(d.Region, d.ID, true))
	if d.Upgrade == "IN_PROGRESS" {
		g.UpgradingFrom, g.UpgradingUntil = cmp.Or(g.UpgradingFrom, w.Now()), time.Time{}
	} else if !g.UpgradingFrom.IsZero() {
		g.UpgradingUntil = cmp.Or(g.UpgradingUntil, w.Now())
	}
}

// act carries out a decision about building green. Green is empty until it has been examined.
func (w deployer) act(ctx context.Context, decided decision, d database.Deployment, green database.Database) (run.Phase, error) {
	s, j := w.state, w.blue
	switch decided.action {
	case examineGreen:
		green, err := w.readGreen(ctx, d)
		if err != nil && rds.Classify(err) == rds.NotFound {
			return w.act(ctx, decision{action: diagnose, why: "Someone has deleted green"}, d, green)
		} else if err != nil {
			return "", err
		}
		return w.act(ctx, onGreen(s, green), d, green)
	case upgradeGreen:
		if rest := planGreen(forGreen(j), green, counterparts(j.Database, green, d.Members)); len(rest.Steps) > 0 {
			return s.BeginTrial(green, rest, w.Now()), nil
		}
		s.Green.Finished = true
		return w.whenCaughtUp(ctx, d, green)
	case measureLag:
		return w.whenCaughtUp(ctx, d, green)
	case create:
		return run.BuildingGreen, w.create(ctx)
	case replace:
		j.Waiting = "removing an earlier green that no longer fits"
		err := w.remove(ctx)
		if err == nil {
			s.Green.Deployment = ""
		}
		return run.BuildingGreen, err
	case diagnose:
		w.diagnose(ctx, d, decided.why)
	case stop:
		j.Findings.Add(decided.blocker)
	default:
		s.Green.Steady, j.Waiting = 0, decided.why
	}
	return run.BuildingGreen, nil
}

func (w deployer) create(ctx context.Context) error {
	j := w.blue
	if err := w.Refresh(ctx, j); err != nil {
		return err
	}
	if j.Findings.Add(j.Moved()...); j.Findings.Blocked() {
		return nil
	}
	change := rds.Change{Groups: firstGroups(j)}
	if hop, taken := greenHop(j.Database, j.Plan); taken {
		change.Version = hop.To
	}
	tags := w.state.Tags()
	tags[api.GreenTag] = "true"
	if err := w.RDS.CreateDeployment(ctx, j.Database.Ref, deploymentName(j.Database, j.Plan), change, tags); err != nil {
		return err
	}
	w.state.Green.Requested = true
	d, err := w.find(ctx)
	w.note(d) // so that it is on record if the run is stopped now
	return err
}

// whenCaughtUp takes a green that has stayed caught up to the gates, and from there to its switchover.
// RDS checks the lag again itself.
func (w deployer) whenCaughtUp(ctx context.Context, d database.Deployment, green database.Database) (run.Phase, error) {
	s, j := w.state, w.blue
	if !w.analyzeGreen(ctx, green) || !w.compareQueries(ctx, green) {
		return run.BuildingGreen, nil
	}
	g := lagGauge(j.Database, j.Plan, green)
	if lag, err := w.RDS.Latest(ctx, g.On, g.Metric, w.Now()); err != nil {
		j.Findings.Add(workflow.Skipped(green.ID, "how far green is behind", err))
	} else {
		var caughtUp bool
		if caughtUp, s.Green.LaggingSince = g.caughtUp(lag, s.Green.LaggingSince, w.Now()); !caughtUp {
			return w.act(ctx, decision{action: wait, why: "green is catching up, by " + g.Metric}, d, green)
		}
	}
	if s.Green.Steady++; !ready(s.Green) {
		return run.BuildingGreen, nil
	}
	if build := buildStep(s); build.Status != api.StepDone {
		build.End(api.StepDone, w.Now())
	}
	if j.Waiting = ""; s.Phase != run.SwitchingOver {
		return run.Preparing, nil
	}
	if err := w.compareSettings(ctx, d, green); err != nil || j.Findings.Blocked() {
		return run.Ending, err
	}
	return w.switchOver(ctx, d, green)
}

// diagnose ends the run on a green that has failed, with the cause from its logs.
func (w deployer) diagnose(ctx context.Context, d database.Deployment, what string) {
	j := w.blue
	if green, err := w.readGreen(ctx, d); err == nil && len(green.Members) > 0 {
		// Green is new, so all of its record is this deployment's.
		a := w.ReadFailure(ctx, green.Primary(), w.Now().Add(-workflow.EventRetention))
		j.Findings.Add(append(a.Findings(), a.Gaps()...)...)
	}
	j.Findings.Add(workflow.ExplainDeployment(d).About(j.Database.ID)...)
	j.Findings.Add(api.Block(api.GreenFailed, j.Database.ID, strings.TrimSuffix(what, ".")+". Blue is serving as before.",
		"Clear the cause on blue, and run the request again."))
	buildStep(w.state).End(api.StepFailed, w.Now())
}

// readGreen returns no members while the deployment has no target yet.
func (w deployer) readGreen(ctx context.Context, d database.Deployment) (database.Database, error) {
	target, ok := database.ParseARN(d.Target)
	if !ok {
		return database.Database{}, nil
	}
	target.Region = d.Region
	return w.RDS.Read(ctx, target)
}
