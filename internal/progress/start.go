package progress

import (
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// AfterPlanning says where a run goes once all of its plan's findings are in.
func AfterPlanning(s *run.State) run.Stage {
	if s.Request.Rehearse == api.Only && len(s.Plan.Hops) == 0 { // nothing to rehearse, and no leave to repair
		s.Request.DryRun = true
	}
	if s.Findings.Blocked() || s.Request.DryRun || len(s.Plan.Steps) == 0 {
		return run.ToReport
	}
	if s.Hop = s.Plan.Steps[0].Hop; s.Rehearsal == nil && len(s.Steps(api.Rehearse)) > 0 {
		return run.ToRehearse
	}
	return run.ToPrepare
}

// Underway reports whether RDS may be at the step's upgrade already, whoever asked for it. A
// pending target is watched only once: after that it is known to be queued, and is applied.
func Underway(s *run.State, step *api.Step) bool {
	m := s.Member(step)
	switch {
	case step.Status != api.StepPlanned || step.Call == "" && leader(s) != nil:
		return false
	case version.Compare(m.Version, step.To) > 0 && !s.Changed(): // the plan has been overtaken
		return false
	case step.Call == "", version.Compare(m.Version, step.To) >= 0, m.Upgrading() && m.Awaits(step.To):
		return true
	case step.Watch.Watched:
		return false
	}
	company := slices.ContainsFunc(Along(s, step), func(other *api.Step) bool {
		return s.Member(other).Upgrading() || s.Member(other).Awaits(step.To)
	})
	return m.Upgrading() || m.Awaits(step.To) || company
}

// Launch puts a step in flight, and with it those that RDS takes along.
func Launch(s *run.State, step *api.Step, status api.StepStatus, now time.Time) {
	for _, each := range append(Along(s, step), step) {
		each.Begin(status, now)
		if earliest := now.Add(-Skew); status != api.StepWatching && earliest.After(each.Watch.After) {
			each.Watch.After = earliest
		}
	}
	if status == api.StepRequested {
		s.MarkChanged(now)
		Proceed(s)
	}
}

// Moved reports what has changed under the plan, other than by the plan: the topology or a version.
func Moved(s *run.State) api.Findings {
	moved := func(resource, summary, part string) api.Findings {
		return api.Findings{api.Block(api.PlanMoved, resource, summary, "Plan again: a new run starts from the database as it is now.", part)}
	}
	if plan.Shape(s.Database) != s.Began {
		return moved(s.Database.ID, "The members of "+s.Database.ID+", or their roles, have changed since the plan was made.", "topology")
	}
	for _, step := range s.Steps(api.SwitchOver) {
		if m := s.Member(step); step.Status == api.StepPlanned && version.Compare(s.Database.Lowest(), step.To) >= 0 {
			return moved(m.ID, fmt.Sprintf("%s has reached %s in place since the plan was made, and needs no green.", m.ID, m.Version), "route")
		}
	}
	for _, step := range s.Steps(api.UpgradeMember) {
		if m := s.Member(step); step.Status == api.StepPlanned && strayed(step, m) {
			return moved(m.ID, fmt.Sprintf("%s has gone from %s to %s since the plan was made.", m.ID, step.From, m.Version), "route")
		}
	}
	return nil
}

// strayed reports whether some other upgrade than the step's has moved its member on.
func strayed(step *api.Step, m database.Member) bool {
	return m.Version != step.To && version.Compare(m.Version, step.From) > 0
}

// Replan sends a run whose database has moved back to planning, once no cluster is ahead of its own
// instances: a plan goes by the lowest version, and would have moved as soon as it was made.
func Replan(s *run.State, now time.Time) run.Stage {
	for _, m := range s.Database.Members {
		switch {
		case m.At(m.Version):
		case Await(s, m.ID, fmt.Sprintf("%s is on %s, and has an instance on %s", m.ID, m.Version, m.Lowest()), now):
			return run.ToWait
		default:
			return run.ToReport
		}
	}
	return run.ToValidate
}

// Headless reports whether the step takes a cluster without instances while nothing is busy. A
// refusal for the cluster's state is then about that, and will not clear.
func Headless(s *run.State, step *api.Step) bool {
	return !InFlight(s) && !s.Database.Busy() && slices.ContainsFunc(append(Along(s, step), step), func(each *api.Step) bool {
		m := s.Member(each)
		return m.Role == database.Secondary && len(m.Instances) == 0 && m.Idle()
	})
}

// Halted reports whether nothing more may be started. What is in flight is still watched to its end.
func Halted(s *run.State) bool {
	return s.Findings.Blocked() || slices.ContainsFunc(s.Steps(api.UpgradeMember), func(step *api.Step) bool {
		return step.Status == api.StepFailed && (!step.Expendable || step.First)
	})
}

// InFlight reports whether RDS may be at work on any of the hop's upgrades.
func InFlight(s *run.State) bool {
	return slices.ContainsFunc(s.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Status.InFlight() })
}

// Due reports whether it is the step's turn: a secondary's once its own replicas are done, the
// primary's once all secondaries are.
func Due(s *run.State, step *api.Step) bool {
	if !s.Prepared || step.Status != api.StepPlanned || step.Call == "" || Halted(s) {
		return false
	}
	// RDS has said that it takes one at a time, or the request has.
	if InFlight(s) && (step.Watch.Refusal != "" || s.Request.Secondaries == api.OneAtATime) {
		return false
	}
	return !slices.ContainsFunc(s.Steps(api.UpgradeMember), func(other *api.Step) bool {
		return other.First && other.Status != api.StepDone && (!step.First || replicates(s.Database, other.Member.ARN, step.Member.ARN))
	})
}

func replicates(db database.Database, replica, source string) bool {
	m, ok := db.Member(replica)
	return ok && (m.Source == source || replicates(db, m.Source, source))
}

// Next says where a run goes from the middle of a hop.
func Next(s *run.State) run.Stage {
	for _, step := range s.Steps(api.UpgradeMember) {
		switch {
		case !Due(s, step):
		case step.First:
			return run.ToSecondary
		default:
			return run.ToPrimary
		}
	}
	_, _, busy := Busy(s.Database, plan.Kept(s.Database, s.Plan))
	switch {
	case InFlight(s):
		return run.ToPoll
	case Halted(s):
		return run.ToLogs
	case !s.Prepared:
		return run.ToPrepare
	case busy: // a hop ends on one reading in which every member is at rest
		return run.ToPoll
	default:
		return run.ToLogs
	}
}

// GroupsFor returns the groups to send with a step's upgrade. RDS takes new groups only together
// with a major, and one instance group for all of an Aurora cluster's instances.
func GroupsFor(s *run.State, step *api.Step) map[database.GroupKind]string {
	groups := map[database.GroupKind]string{}
	host, _ := s.Member(step).LogHost()
	for _, a := range s.CurrentHop().Groups {
		kind := a.Group.Kind
		if step.Major && a.Member == step.Member.ARN && (groups[kind] == "" || a.Node == host.ID) {
			groups[kind] = a.Group.Name
		}
	}
	return groups
}

// Advance ends the hop in hand, and says where the run goes.
func Advance(s *run.State) run.Stage {
	Proceed(s)
	s.Acted = nil
	if s.Hop == len(s.Plan.Hops) {
		if s.Completed = true; len(s.Steps(api.Analyze)) > 0 {
			return run.ToAnalyze
		}
		return run.ToReport
	}
	s.Hop, s.Prepared = s.Hop+1, false
	return run.ToPrepare
}
