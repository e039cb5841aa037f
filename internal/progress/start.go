package progress

import (
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/upgrade"
	"github.com/stepup-rds/stepup/internal/version"
)

// AfterPlanning says where a run goes once all of its plan's findings are in.
func AfterPlanning(s *upgrade.State) upgrade.Stage {
	if s.Request.Rehearse == upgrade.Only && len(s.Plan.Hops) == 0 { // nothing to rehearse, and no leave to repair
		s.Request.DryRun = true
	}
	if s.Findings.Blocked() || s.Request.DryRun || len(s.Plan.Steps) == 0 {
		return upgrade.ToReport
	}
	if s.Hop = s.Plan.Steps[0].Hop; s.Rehearsal == nil && len(s.Steps(upgrade.Rehearse)) > 0 {
		return upgrade.ToRehearse
	}
	return upgrade.ToPrepare
}

// Underway reports whether RDS may be at the step's upgrade already, whoever asked for it. A
// pending target is watched only once: after that it is known to be queued, and is applied.
func Underway(s *upgrade.State, step *upgrade.Step) bool {
	m := s.Member(step)
	switch {
	case step.Status != upgrade.StepPlanned || step.Call == "" && leader(s) != nil:
		return false
	case version.Compare(m.Version, step.To) > 0 && !s.Changed(): // the plan has been overtaken
		return false
	case step.Call == "", version.Compare(m.Version, step.To) >= 0, m.Upgrading() && m.Awaits(step.To):
		return true
	case step.Watch.Watched:
		return false
	}
	company := slices.ContainsFunc(Along(s, step), func(other *upgrade.Step) bool {
		return s.Member(other).Upgrading() || s.Member(other).Awaits(step.To)
	})
	return m.Upgrading() || m.Awaits(step.To) || company
}

// Launch puts a step in flight, and with it those that RDS takes along.
func Launch(s *upgrade.State, step *upgrade.Step, status upgrade.StepStatus, now time.Time) {
	for _, each := range append(Along(s, step), step) {
		each.Begin(status, now)
		if earliest := now.Add(-Skew); status != upgrade.StepWatching && earliest.After(each.Watch.After) {
			each.Watch.After = earliest
		}
	}
	if status == upgrade.StepRequested {
		s.MarkChanged(now)
		Proceed(s)
	}
}

// Moved reports what has changed under the plan, other than by the plan: the topology or a version.
func Moved(s *upgrade.State) upgrade.Findings {
	moved := func(resource, summary, part string) upgrade.Findings {
		return upgrade.Findings{upgrade.Block(upgrade.PlanMoved, resource, summary, "Plan again: a new run starts from the database as it is now.", part)}
	}
	if plan.Shape(s.Database) != s.Began {
		return moved(s.Database.ID, "The members of "+s.Database.ID+", or their roles, have changed since the plan was made.", "topology")
	}
	for _, step := range s.Steps(upgrade.SwitchOver) {
		if m := s.Member(step); step.Status == upgrade.StepPlanned && version.Compare(s.Database.Lowest(), step.To) >= 0 {
			return moved(m.ID, fmt.Sprintf("%s has reached %s in place since the plan was made, and needs no green.", m.ID, m.Version), "route")
		}
	}
	for _, step := range s.Steps(upgrade.UpgradeMember) {
		if m := s.Member(step); step.Status == upgrade.StepPlanned && strayed(step, m) {
			return moved(m.ID, fmt.Sprintf("%s has gone from %s to %s since the plan was made.", m.ID, step.From, m.Version), "route")
		}
	}
	return nil
}

// strayed reports whether some other upgrade than the step's has moved its member on.
func strayed(step *upgrade.Step, m upgrade.Member) bool {
	return m.Version != step.To && version.Compare(m.Version, step.From) > 0
}

// Replan sends a run whose database has moved back to planning, once no cluster is ahead of its own
// instances: a plan goes by the lowest version, and would have moved as soon as it was made.
func Replan(s *upgrade.State, now time.Time) upgrade.Stage {
	for _, m := range s.Database.Members {
		switch {
		case m.At(m.Version):
		case Await(s, m.ID, fmt.Sprintf("%s is on %s, and has an instance on %s", m.ID, m.Version, m.Lowest()), now):
			return upgrade.ToWait
		default:
			return upgrade.ToReport
		}
	}
	return upgrade.ToValidate
}

// Headless reports whether the step takes a cluster without instances while nothing is busy. A
// refusal for the cluster's state is then about that, and will not clear.
func Headless(s *upgrade.State, step *upgrade.Step) bool {
	return !InFlight(s) && !s.Database.Busy() && slices.ContainsFunc(append(Along(s, step), step), func(each *upgrade.Step) bool {
		m := s.Member(each)
		return m.Role == upgrade.Secondary && len(m.Instances) == 0 && m.Idle()
	})
}

// Halted reports whether nothing more may be started. What is in flight is still watched to its end.
func Halted(s *upgrade.State) bool {
	return s.Findings.Blocked() || slices.ContainsFunc(s.Steps(upgrade.UpgradeMember), func(step *upgrade.Step) bool {
		return step.Status == upgrade.StepFailed && (!step.Expendable || step.First)
	})
}

// InFlight reports whether RDS may be at work on any of the hop's upgrades.
func InFlight(s *upgrade.State) bool {
	return slices.ContainsFunc(s.Steps(upgrade.UpgradeMember), func(step *upgrade.Step) bool { return step.Status.InFlight() })
}

// Due reports whether it is the step's turn: a secondary's once its own replicas are done, the
// primary's once all secondaries are.
func Due(s *upgrade.State, step *upgrade.Step) bool {
	if !s.Prepared || step.Status != upgrade.StepPlanned || step.Call == "" || Halted(s) {
		return false
	}
	// RDS has said that it takes one at a time, or the request has.
	if InFlight(s) && (step.Watch.Refusal != "" || s.Request.Secondaries == upgrade.OneAtATime) {
		return false
	}
	return !slices.ContainsFunc(s.Steps(upgrade.UpgradeMember), func(other *upgrade.Step) bool {
		return other.First && other.Status != upgrade.StepDone && (!step.First || replicates(s.Database, other.Member.ARN, step.Member.ARN))
	})
}

func replicates(db upgrade.Database, replica, source string) bool {
	m, ok := db.Member(replica)
	return ok && (m.Source == source || replicates(db, m.Source, source))
}

// Next says where a run goes from the middle of a hop.
func Next(s *upgrade.State) upgrade.Stage {
	for _, step := range s.Steps(upgrade.UpgradeMember) {
		switch {
		case !Due(s, step):
		case step.First:
			return upgrade.ToSecondary
		default:
			return upgrade.ToPrimary
		}
	}
	_, _, busy := Busy(s.Database, plan.Kept(s.Database, s.Plan))
	switch {
	case InFlight(s):
		return upgrade.ToPoll
	case Halted(s):
		return upgrade.ToLogs
	case !s.Prepared:
		return upgrade.ToPrepare
	case busy: // a hop ends on one reading in which every member is at rest
		return upgrade.ToPoll
	default:
		return upgrade.ToLogs
	}
}

// GroupsFor returns the groups to send with a step's upgrade. RDS takes new groups only together
// with a major, and one instance group for all of an Aurora cluster's instances.
func GroupsFor(s *upgrade.State, step *upgrade.Step) map[upgrade.GroupKind]string {
	groups := map[upgrade.GroupKind]string{}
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
func Advance(s *upgrade.State) upgrade.Stage {
	Proceed(s)
	s.Acted = nil
	if s.Hop == len(s.Plan.Hops) {
		if s.Completed = true; len(s.Steps(upgrade.Analyze)) > 0 {
			return upgrade.ToAnalyze
		}
		return upgrade.ToReport
	}
	s.Hop, s.Prepared = s.Hop+1, false
	return upgrade.ToPrepare
}
