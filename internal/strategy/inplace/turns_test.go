package inplace

import (
	"slices"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

func TestWhoseTurnItIs(t *testing.T) {
	const old, busy, upgraded = "available 15.5", "upgrading 15.5", "available 15.7"
	source := primary("planned", old)
	a := func(status api.StepStatus, described string) part { return replica("a", "primary", status, described) }
	b := replica("b", "primary", "planned", old)
	oneAtATime := func(j *run.Job) { j.OneAtATime = true }
	blocked := func(j *run.Job) { j.Findings.Add(api.Block(api.CancelledByPerson, "primary", "", "")) }
	for name, tc := range map[string]struct {
		job    *run.Job
		change func(*run.Job)
		due    string
		next   run.Phase
	}{
		"a lone primary":                       {jobOf(source), nil, "primary", run.StartingPrimary},
		"nothing before the hop is prepared":   {jobOf(source), func(j *run.Job) { j.Status = run.Unprepared }, "", run.Preparing},
		"replicas first, and together":         {jobOf(source, a("planned", old), b), nil, "a b", run.StartingSecondaries},
		"a replica before its own source":      {jobOf(source, a("planned", old), replica("c", "a", "planned", old), b), nil, "c b", run.StartingSecondaries},
		"the primary waits for every replica":  {jobOf(source, a("running", busy)), nil, "", run.Upgrading},
		"and then has its turn":                {jobOf(source, a("done", upgraded)), nil, "primary", run.StartingPrimary},
		"a follower gets no call":              {jobOf(source, follower("planned", old)), nil, "primary", run.StartingPrimary},
		"beside a sibling":                     {jobOf(source, a("running", busy), b), nil, "b", run.StartingSecondaries},
		"unless the request forbids it":        {jobOf(source, a("running", busy), b), oneAtATime, "", run.Upgrading},
		"or RDS has":                           {jobOf(source, a("running", busy), b.with(func(p *part) { p.step.Watch.Refusal = "busy" })), nil, "", run.Upgrading},
		"a failure starts nothing more":        {jobOf(source, a("failed", old), b), nil, "", run.ReadingLogs},
		"what is in flight is watched out":     {jobOf(source, a("running", busy), b), blocked, "", run.Upgrading},
		"a hop ends with every member at rest": {jobOf(primary("done", upgraded), a("done", "modifying 15.7")), nil, "", run.Upgrading},
		"a finished hop":                       {jobOf(primary("done", upgraded), a("done", upgraded)), nil, "", run.ReadingLogs},
	} {
		t.Run(name, func(t *testing.T) {
			j := tc.job
			if tc.change != nil {
				tc.change(j)
			}
			got := names(slices.DeleteFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return !due(j, step) }))
			if got != tc.due || next(j) != tc.next {
				t.Errorf("due are %q and next is %v, want %q and %v", got, next(j), tc.due, tc.next)
			}
		})
	}
}

func TestLosingAReplicaHaltsUnlessTheRequestConsents(t *testing.T) {
	source, lost := primary("done", "available 15.7"), follower("failed", "available 15.5")
	if without, with := halted(jobOf(source, lost)), halted(jobOf(source, lost.with(expendable))); !without || with {
		t.Errorf("halted is %t without consent and %t with it", without, with)
	}
}

func TestAnUpgradeThatMayBeUnderWayIsNotSentAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		job  *run.Job
		want string
	}{
		"idle":                            {jobOf(primary("planned", "available 15.5")), ""},
		"other work":                      {jobOf(primary("planned", "backing-up 15.5")), ""},
		"another version is pending":      {jobOf(primary("planned", "available 15.5 15.6")), ""},
		"upgrading":                       {jobOf(primary("planned", "upgrading 15.5")), "primary"},
		"the target is pending":           {jobOf(primary("planned", "available 15.5 15.7")), "primary"},
		"it has turned out to be queued":  {jobOf(primary("planned", "available 15.5 15.7").with(watched)), ""},
		"the queued target has begun":     {jobOf(primary("planned", "upgrading 15.5 15.7").with(watched)), "primary"},
		"there already":                   {jobOf(primary("planned", "available 15.7")), "primary"},
		"past the target":                 {jobOf(primary("planned", "available 15.8")), ""},
		"only another region shows it":    {jobOf(primary("planned", "available 15.5").with(global), follower("planned", "upgrading 15.5")), "primary"},
		"a follower with no leader to go": {jobOf(follower("planned", "available 15.5")), "follower"},
	} {
		j := tc.job
		if got := names(slices.DeleteFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return !underway(j, step) })); got != tc.want {
			t.Errorf("%s: under way are %q, want %q", name, got, tc.want)
		}
	}
}

func TestRecallWatchesTheCallsOfOtherInvocations(t *testing.T) {
	const old = "available 15.5"
	for name, tc := range map[string]struct {
		job   *run.Job
		known int
		want  string
	}{
		"an unknown claim":            {jobOf(primary("planned", old), follower("planned", old)), 1, "uncertain uncertain"},
		"a claim that is known":       {jobOf(primary("planned", old)), 2, "planned"},
		"a step that has moved on":    {jobOf(primary("done", "available 15.7")), 1, "done"},
		"the claim of another member": {jobOf(replica("a", "primary", "planned", old)), 1, "planned"},
	} {
		s := &run.State{Production: *tc.job, Claimed: tc.known}
		recall(s, []run.Claim{{Number: 2, Member: "primary", At: start}}, start.Add(time.Hour))
		if got := statuses(s.Job()); got != tc.want || s.Claimed != 2 {
			t.Errorf("%s: the steps are %q with %d claims known, want %q with 2", name, got, s.Claimed, tc.want)
		}
		if step := s.Job().Plan.Steps[0]; step.Status == api.StepUncertain && !step.Watch.After.Before(start) {
			t.Errorf("%s: events count from %v, which misses those of the call", name, step.Watch.After)
		}
	}
}
