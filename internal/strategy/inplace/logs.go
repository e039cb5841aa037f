package inplace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// logLag is how long after a failure its log may take to be listed.
const logLag = 2 * time.Minute

// CheckLogs ends a hop. It explains each upgrade that failed, and gathers the warnings of
// those that did not: Aurora only warns of some things that will break.
func CheckLogs(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := s.Job()
	var findings api.Findings
	for _, step := range j.Steps(api.UpgradeMember) {
		m := j.Member(step)
		switch {
		case step.Status == api.StepDone && step.Call != "":
			findings.Add(w.ReadAttempt(ctx, m, step.Watch.After).Warnings()...)
		case step.Status == api.StepFailed && (!step.Expendable || step.First):
			a := w.ReadFailure(ctx, m, step.Watch.After)
			if w.Now().Sub(step.FinishedAt) < logLag && a.AwaitsLog() {
				j.Waiting = "RDS has not listed the log of the failure yet"
				return run.ReadingLogs, nil
			}
			findings.Add(explain(a, m, step)...)
		}
	}
	j.Findings.Add(withoutEchoes(j, findings)...)
	if j.Waiting = ""; !j.Findings.Blocked() {
		j.Findings.Add(run.Verify(j.Kept(), j.CurrentHop().To)...)
	}
	switch {
	case j.Findings.Blocked():
		return run.Ending, nil
	case len(j.Steps(api.RestoreSettings)) > 0:
		j.StopWaiting()
		return run.RestoringSettings, nil
	default:
		return w.EndHop(ctx, s), nil
	}
}

// withoutEchoes leaves out the unexplained rollbacks of a global call, if one region's record has the
// cause: all regions succeed or none.
func withoutEchoes(j *run.Job, findings api.Findings) api.Findings {
	asOne := slices.ContainsFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Call == api.ModifyGlobalCluster })
	if !asOne || !slices.ContainsFunc(findings.Blockers(), func(f api.Finding) bool { return f.Source != "" && f.Code != api.UpgradeRolledBack }) {
		return findings
	}
	return slices.DeleteFunc(findings, func(f api.Finding) bool {
		return f.Source == "" && (f.Code == api.UpgradeRolledBack || f.Code == api.NoUpgradeLog)
	})
}

// explain returns at least one blocker for a failed step.
func explain(a *workflow.Attempt, m database.Member, step *api.Step) api.Findings {
	findings := a.Findings()
	explained := findings.Blocked()
	retry := "Read its events and logs in the RDS console, clear the cause, and run the same request again."
	switch {
	case m.Broken() || step.Call == "" && m.Role == database.Replica:
		findings.Add(run.Verify([]database.Member{m}, step.To)...)
	case explained:
	case step.Watch.Began || a.HasLogs():
		findings.Add(api.Block(api.UpgradeRolledBack, m.ID,
			fmt.Sprintf("RDS began to upgrade %s to %s and brought it back on %s, and neither its events nor its logs say why.", m.ID, step.To, m.Lowest()), retry))
	default:
		findings.Add(api.Block(api.UpgradeNotStarted, m.ID,
			fmt.Sprintf("RDS accepted the upgrade of %s to %s, and showed no sign of starting it in %s.", m.ID, step.To, step.FinishedAt.Sub(step.StartedAt).Round(time.Minute)), retry))
	}
	if m.Awaits(step.To) {
		findings.Add(api.Warn(api.TargetPending, m.ID,
			fmt.Sprintf("%s is still pending on %s, so RDS may yet start it, at the latest in the maintenance window.", step.To, m.ID),
			"Run the same request again to watch it, or withdraw the pending version in the RDS console."))
	}
	return append(findings, a.Gaps()...)
}
