package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// logLag is how long after a failure its log may take to be listed.
const logLag = 2 * time.Minute

// CheckUpgradeLogs ends a hop. It explains each upgrade that failed, and gathers the warnings of
// those that did not: Aurora only warns of some things that will break.
func (w *Workflow) CheckUpgradeLogs(ctx context.Context, s *run.State) (run.Stage, error) {
	var findings api.Findings
	for _, step := range s.Steps(api.UpgradeMember) {
		m := s.Member(step)
		switch {
		case step.Status == api.StepDone && step.Call != "":
			findings.Add(warnings(w.readAttempt(ctx, m, step.Watch.After), m)...)
		case step.Status == api.StepFailed && (!step.Expendable || step.First):
			a := w.readAttempt(ctx, m, step.Watch.After)
			w.dig(ctx, a, m)
			if w.Now().Sub(step.FinishedAt) < logLag && awaitsLog(a) {
				s.Waiting = "RDS has not listed the log of the failure yet"
				return run.ToWait, nil
			}
			findings.Add(explain(a, m, step)...)
		}
	}
	s.Findings.Add(withoutEchoes(s, findings)...)
	if s.Waiting = ""; !s.Findings.Blocked() {
		s.Findings.Add(progress.Verify(plan.Kept(s.Database, s.Plan), s.CurrentHop().To)...)
	}
	switch {
	case s.Findings.Blocked():
		return run.ToReport, nil
	case len(s.Steps(api.RestoreSettings)) > 0:
		progress.Proceed(s)
		return run.ToSettings, nil
	default:
		return w.endHop(ctx, s), nil
	}
}

// withoutEchoes leaves out the unexplained rollbacks of a global call, if one region's record has the
// cause: all regions succeed or none.
func withoutEchoes(s *run.State, findings api.Findings) api.Findings {
	asOne := slices.ContainsFunc(s.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Call == api.ModifyGlobalCluster })
	if !asOne || !slices.ContainsFunc(findings.Blockers(), func(f api.Finding) bool { return f.Source != "" && f.Code != api.UpgradeRolledBack }) {
		return findings
	}
	return slices.DeleteFunc(findings, func(f api.Finding) bool {
		return f.Source == "" && (f.Code == api.UpgradeRolledBack || f.Code == api.NoUpgradeLog)
	})
}

// dig reads MySQL's error log after a failure that no upgrade log names a cause for.
func (w *Workflow) dig(ctx context.Context, a *attempt, m database.Member) {
	if version.IsMySQL(m.Engine) && !slices.ContainsFunc(a.diagnosis.Findings(), func(f api.Finding) bool {
		return f.Severity == api.Blocker && len(f.Objects) > 0
	}) {
		w.download(ctx, a, diagnose.IsServerLog)
	}
}

// awaitsLog reports whether waiting may bring the cause: a reading failed for now, or RDS has only
// pointed at a log that is not there yet.
func awaitsLog(a *attempt) bool {
	if a.err != nil {
		return rds.Classify(a.err).Transient() || rds.Classify(a.err) == rds.Busy
	}
	return a.logsRead == 0 && slices.ContainsFunc(a.events, func(e database.Event) bool { return diagnose.IsFailure(e) && mentionsLog(e) })
}

func mentionsLog(e database.Event) bool { return strings.Contains(e.Message, ".log") }

// warnings returns what the record of a successful upgrade warns of. RDS's verdict stands: nothing in it blocks.
func warnings(a *attempt, m database.Member) api.Findings {
	findings := slices.DeleteFunc(attribute(a.diagnosis.Findings(), m), func(f api.Finding) bool { return f.Severity == api.Blocker })
	if a.err != nil {
		findings.Add(skipped(m.ID, "the upgrade's logs and events for warnings", a.err))
	}
	return findings
}

// explain returns at least one blocker for a failed step.
func explain(a *attempt, m database.Member, step *api.Step) api.Findings {
	findings := attribute(a.diagnosis.Findings(), m)
	explained := findings.Blocked()
	retry := "Read its events and logs in the RDS console, clear the cause, and run the same request again."
	switch {
	case m.Broken() || step.Call == "" && m.Role == database.Replica:
		findings.Add(progress.Verify([]database.Member{m}, step.To)...)
	case explained:
	case step.Watch.Began || a.logsRead > 0:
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
	return append(findings, gaps(a, m)...)
}

// gaps says what is missing from the record of a failure.
func gaps(a *attempt, m database.Member) api.Findings {
	switch {
	case a.err != nil:
		return api.Findings{skipped(m.ID, "all of the failed upgrade's logs and events", a.err)}
	case a.logsRead == 0:
		host := cmp.Or(a.host.ID, m.ID)
		return api.Findings{api.Warn(api.NoUpgradeLog, m.ID, "RDS left no upgrade log of this attempt on "+host+".",
			fmt.Sprintf("Look again in a few minutes, under Logs & events in the console or with: aws rds describe-db-log-files --region %s --db-instance-identifier %s", m.Region, host))}
	}
	return nil
}

func attribute(findings api.Findings, m database.Member) api.Findings {
	for i := range findings {
		findings[i].Resource = m.ID
	}
	return findings
}
