package inplace

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

func TestObserve(t *testing.T) {
	const m = time.Minute
	for name, tc := range map[string]struct {
		job     *run.Job
		after   time.Duration
		failure string // the member whose events show a failed upgrade
		want    string
	}{
		"upgrading is running":                      {jobOf(primary("requested", "upgrading 15.5 15.7")), m, "", "running"},
		"available on the target is done":           {jobOf(primary("running", "available 15.7")), m, "", "done"},
		"storage optimisation holds nothing up":     {jobOf(primary("running", "storage-optimization 15.7")), m, "", "done"},
		"not done while busy on the target":         {jobOf(primary("running", "backing-up 15.7")), m, "", "running"},
		"not done while the target is pending":      {jobOf(primary("running", "available 15.7 15.7")), m, "", "running"},
		"not done while an instance lags":           {jobOf(primary("running", "available 15.7").with(withInstance("available 15.5"))), 20 * m, "", "running"},
		"a long upgrade is not a failure":           {jobOf(primary("running", "upgrading 15.5")), 600 * m, "", "running"},
		"RDS may be slow to show a call":            {jobOf(primary("requested", "available 15.5")), 9 * m, "", "requested"},
		"a call that never shows has failed":        {jobOf(primary("requested", "available 15.5")), 11 * m, "", "failed"},
		"online prechecks may take long":            {jobOf(primary("requested", "available 15.5 15.7").with(began)), 38 * m, "", "requested"},
		"a rollback in the events fails at once":    {jobOf(primary("running", "available 15.5")), m, "primary", "failed"},
		"a broken member fails, even on the target": {jobOf(primary("running", "incompatible-parameters 15.7")), m, "", "failed"},

		"an unanswered call is not repeated at once":   {jobOf(primary("uncertain", "available 15.5")), m, "", "uncertain"},
		"an unanswered call that is pending arrived":   {jobOf(primary("uncertain", "available 15.5 15.7")), m, "", "requested"},
		"a target queued earlier proves no such thing": {jobOf(primary("uncertain", "available 15.5 15.7").with(watched)), m, "", "uncertain"},
		"a lost call is planned again":                 {jobOf(primary("uncertain", "available 15.5")), 3 * m, "", "planned"},
		"a cluster may show no pending version":        {jobOf(primary("uncertain", "available 15.5").with(cluster)), 3 * m, "", "uncertain"},

		"someone else's upgrade to the target is adopted": {jobOf(primary("watching", "upgrading 15.5 15.7")), m, "", "running"},
		"an operating system update is not adopted":       {jobOf(primary("watching", "upgrading 15.5")), m, "", "watching"},
		"a target that is only queued is planned again":   {jobOf(primary("watching", "available 15.5 15.7")), 11 * m, "", "planned"},
		"an automatic minor overtakes the plan":           {jobOf(primary("watching", "available 15.8")), m, "", "planned"},
		"a member that broke by itself is no failure":     {jobOf(primary("watching", "storage-full 15.5")), m, "", "planned"},

		"a follower waits for its leader":        {jobOf(primary("running", "upgrading 15.5"), follower("requested", "available 15.5")), 120 * m, "", "running requested"},
		"a follower is upgraded afterwards":      {jobOf(primary("running", "available 15.7"), follower("requested", "available 15.5")), 30 * m, "", "done requested"},
		"a follower that is cut off has failed":  {jobOf(primary("done", "available 15.7"), follower("requested", "available 15.5").with(cutOff)), m, "", "done failed"},
		"a failed leader's follower is skipped":  {jobOf(primary("running", "available 15.5"), follower("requested", "available 15.5")), m, "primary", "failed skipped"},
		"a lost call's follower is planned too":  {jobOf(primary("uncertain", "available 15.5"), follower("uncertain", "available 15.5")), 3 * m, "", "planned planned"},
		"a global call may begin in any region":  {jobOf(primary("requested", "available 15.5").with(global), follower("requested", "upgrading 15.5")), 30 * m, "", "requested running"},
		"one region's failure fails all regions": {jobOf(primary("running", "available 15.5").with(global), follower("running", "available 15.5")), m, "follower", "failed failed"},
	} {
		t.Run(name, func(t *testing.T) {
			observe(tc.job, map[string]workflow.Evidence{tc.failure: {Failed: true}}, start.Add(tc.after))
			if got := statuses(tc.job); got != tc.want {
				t.Errorf("the steps are %q, want %q", got, tc.want)
			}
		})
	}
}

// A run that has changed nothing is refused, and one that has is failed or unfinished.
func TestObserveTellsWhetherProductionHasChanged(t *testing.T) {
	for _, tc := range []struct {
		status           api.StepStatus
		described        string
		changed, adopted bool
	}{
		{api.StepWatching, "upgrading 15.5 15.7", true, true},
		{api.StepWatching, "upgrading 15.5", false, false},
		{api.StepUncertain, "available 15.5", false, false},
		{api.StepUncertain, "upgrading 15.5", true, false},
		{api.StepUncertain, "incompatible-parameters 15.5", true, false},
	} {
		j := jobOf(primary(tc.status, tc.described))
		observe(j, nil, start.Add(time.Minute))
		if j.Changed() != tc.changed || j.Findings.Has(api.UpgradeAdopted) != tc.adopted {
			t.Errorf("%+v: changed is %t, with the findings %v", tc, j.Changed(), j.Findings)
		}
	}
}

func TestEvidenceIsReadOnlyWhereTheDescriptionLeavesADoubt(t *testing.T) {
	for _, tc := range []struct {
		status    api.StepStatus
		described string
		want      bool
	}{
		{api.StepRunning, "available 15.5", true},
		{api.StepWatching, "upgrading 15.5", true},
		{api.StepRunning, "upgrading 15.5", false},
		{api.StepRunning, "available 15.7", false},
		{api.StepPlanned, "available 15.5", false},
	} {
		if j := jobOf(primary(tc.status, tc.described)); needsEvidence(j, &j.Plan.Steps[0]) != tc.want {
			t.Errorf("%+v: got the opposite", tc)
		}
	}
}
