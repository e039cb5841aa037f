package inplace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const (
	// slowStart replaces run.StartLag where RDS has said that it began and still holds the target
	// (online prechecks have taken 38 minutes), and for replicas that it upgrades afterwards.
	slowStart = time.Hour
	// replyLag is how long a call without an answer may take to show as an instance's pending version.
	// A cluster may never show one, and has run.StartLag.
	replyLag = 2 * time.Minute
)

// needsEvidence reports whether the member's description leaves its step in doubt: an upgrade that
// has not started and one that has been rolled back look alike.
func needsEvidence(j *run.Job, step *api.Step) bool {
	m := j.Member(step)
	if !step.Status.InFlight() || m.At(step.To) {
		return false
	}
	return m.Idle() || step.Status == api.StepWatching && !step.Watch.Began
}

// observe moves each step in flight on by the database as last read. The evidence is by member ARN.
func observe(j *run.Job, evidence map[string]workflow.Evidence, now time.Time) {
	steps := j.Steps(api.UpgradeMember)
	for _, step := range steps { // a leader comes before those that RDS takes along with it
		if !step.Status.InFlight() {
			continue
		}
		o := observation{job: j, step: step, member: j.Member(step), evidence: evidence[step.Member.ARN], now: now}
		for _, other := range along(j, step) {
			o.companyBusy = o.companyBusy || j.Member(other).Upgrading()
			if step.Call == api.ModifyGlobalCluster { // all regions succeed or none
				o.evidence.Failed = o.evidence.Failed || evidence[other.Member.ARN].Failed
				o.companyBusy = o.companyBusy || j.Database.Status == database.Upgrading
			}
		}
		o.apply()
	}
}

// along returns the steps of the members that RDS upgrades along with the leader's.
func along(j *run.Job, leader *api.Step) []*api.Step {
	if leader.First || leader.Call == "" {
		return nil
	}
	return slices.DeleteFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Call != "" })
}

// leader returns the primary's step; nil if the primary was there already.
func leader(j *run.Job) *api.Step {
	for _, step := range j.Steps(api.UpgradeMember) {
		if !step.First && step.Call != "" {
			return step
		}
	}
	return nil
}

type observation struct {
	job         *run.Job
	step        *api.Step
	member      database.Member
	evidence    workflow.Evidence
	companyBusy bool
	now         time.Time
}

func (o observation) apply() {
	step, m := o.step, o.member
	step.Watch.Began = step.Watch.Began || o.evidence.Began
	arrived := version.Compare(m.Version, step.To) >= 0
	if step.Status == api.StepWatching && step.Call != "" && !o.job.Changed() && version.Compare(m.Version, step.To) > 0 {
		o.release() // an automatic minor has overtaken the plan
		return
	}
	ours := step.Status != api.StepWatching || m.Awaits(step.To) || arrived
	if ours && (m.Upgrading() || arrived) {
		o.confirm()
	}
	switch {
	case m.At(step.To) && m.Idle() && !m.Awaits(step.To):
		step.End(api.StepDone, o.now)
		o.job.StopWaiting()
	case m.Broken() && step.Status == api.StepWatching:
		o.release()
	case m.Broken():
		o.job.MarkChanged(o.now) // it may be the first sign that an unanswered call arrived
		step.End(api.StepFailed, o.now)
	case !m.Idle() || o.companyBusy:
		o.busy()
	default:
		o.idle()
	}
}

// confirm notes that RDS is at work on this very upgrade.
func (o observation) confirm() {
	if o.step.Status == api.StepWatching && o.step.Call != "" {
		o.job.Findings.Add(api.Note(api.UpgradeAdopted, o.member.ID,
			fmt.Sprintf("The upgrade of %s to %s was already under way, so stepup monitored it until it ended.", o.member.ID, o.step.To), "Nothing."))
	}
	o.step.Status, o.step.Watch.Began = api.StepRunning, true
	o.step.UpgradingAt = cmp.Or(o.step.UpgradingAt, o.now)
	o.job.MarkChanged(o.now)
}

func (o observation) busy() {
	o.step.Watch.IdleSince = o.now
	// "upgrading" also covers operating system updates, which are waited for like any other work.
	unexplained := o.step.Status == api.StepWatching && !o.step.Watch.Began && o.step.Call != ""
	if unexplained && !o.job.Changed() && o.now.Sub(o.step.StartedAt) >= max(o.job.Patience, run.StartLag) {
		o.job.WaitingSince = o.step.StartedAt
		o.release()
	}
}

// idle judges a member that is available and short of the target.
func (o observation) idle() {
	step := o.step
	lead := leader(o.job)
	if step.Call == "" && lead != nil && lead.Status != api.StepDone {
		o.follow(lead)
		return
	}
	pending := o.member.Awaits(step.To)
	// A target that has been watched may have been queued all along, and is no sign that a call has arrived.
	if step.Status == api.StepUncertain && (pending && !step.Watch.Watched || step.Watch.Began) {
		step.Status = api.StepRequested
		o.job.MarkChanged(o.now)
	}
	switch {
	case o.evidence.Failed, step.Call == "" && o.member.ReplicationEnded():
		o.job.MarkChanged(o.now)
		step.Watch.Began = true
		step.End(api.StepFailed, o.now)
	case o.now.Sub(step.Watch.IdleSince) < o.grace(pending):
	case step.Call != "" && (step.Status == api.StepWatching || step.Status == api.StepUncertain || run.Strayed(step, o.member)):
		o.release()
	default:
		step.End(api.StepFailed, o.now)
	}
}

// grace is how long the member may stay idle before that means something.
func (o observation) grace(pending bool) time.Duration {
	step := o.step
	switch {
	case step.Call == "" && step.Expendable && !pending:
		return run.StartLag
	case step.Call == "", pending && step.Watch.Began, o.member.Version == step.To:
		return slowStart
	case step.Status == api.StepUncertain && step.Member.Kind == database.KindInstance && !pending:
		return replyLag
	case step.Status == api.StepWatching && !pending && !step.Watch.Began && step.Watch.IdleSince.After(step.StartedAt):
		return replyLag // other work has ended; its events have this long to show that it was a failed upgrade
	default:
		return run.StartLag
	}
}

// follow keeps an idle member in step with a leader that has not succeeded.
func (o observation) follow(lead *api.Step) {
	switch {
	case lead.Status.InFlight():
		o.step.Watch.IdleSince = o.now
	case lead.Status == api.StepPlanned:
		o.release()
	case o.evidence.Failed:
		o.step.End(api.StepFailed, o.now)
	default:
		o.step.End(api.StepSkipped, o.now)
	}
}

// release returns a step to the plan, since what was watched has not turned out to be its upgrade.
func (o observation) release() {
	if o.step.Status == api.StepUncertain {
		o.job.WaitingSince = cmp.Or(o.job.WaitingSince, o.step.StartedAt)
	}
	o.step.Status, o.step.StartedAt = api.StepPlanned, time.Time{}
	o.step.Watch = api.Watch{After: o.step.Watch.After, Watched: true}
}
