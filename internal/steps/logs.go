package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/upgrade"
	"github.com/stepup-rds/stepup/internal/version"
)

// logLag is how long after a failure its log may take to be listed.
const logLag = 2 * time.Minute

// CheckUpgradeLogs ends a hop. It explains each upgrade that failed, and gathers the warnings of
// those that did not: Aurora only warns of some things that will break.
func (w *Workflow) CheckUpgradeLogs(ctx context.Context, s *upgrade.State) (upgrade.Stage, error) {
	var findings upgrade.Findings
	for _, step := range s.Steps(upgrade.UpgradeMember) {
		m := s.Member(step)
		switch {
		case step.Status == upgrade.StepDone && step.Call != "":
			findings.Add(warnings(w.readAttempt(ctx, m, step.Watch.After), m)...)
		case step.Status == upgrade.StepFailed && (!step.Expendable || step.First):
			a := w.readAttempt(ctx, m, step.Watch.After)
			w.dig(ctx, a, m)
			if w.Now().Sub(step.FinishedAt) < logLag && awaitsLog(a) {
				s.Waiting = "RDS has not listed the log of the failure yet"
				return upgrade.ToWait, nil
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
		return upgrade.ToReport, nil
	case len(s.Steps(upgrade.RestoreSettings)) > 0:
		progress.Proceed(s)
		return upgrade.ToSettings, nil
	default:
		return w.endHop(ctx, s), nil
	}
}

// withoutEchoes leaves out the unexplained rollbacks of a global call, if one region's record has the
// cause: all regions succeed or none.
func withoutEchoes(s *upgrade.State, findings upgrade.Findings) upgrade.Findings {
	asOne := slices.ContainsFunc(s.Steps(upgrade.UpgradeMember), func(step *upgrade.Step) bool { return step.Call == upgrade.ModifyGlobalCluster })
	if !asOne || !slices.ContainsFunc(findings.Blockers(), func(f upgrade.Finding) bool { return f.Source != "" && f.Code != upgrade.UpgradeRolledBack }) {
		return findings
	}
	return slices.DeleteFunc(findings, func(f upgrade.Finding) bool {
		return f.Source == "" && (f.Code == upgrade.UpgradeRolledBack || f.Code == upgrade.NoUpgradeLog)
	})
}

// dig reads MySQL's error log after a failure that no upgrade log names a cause for.
func (w *Workflow) dig(ctx context.Context, a *attempt, m upgrade.Member) {
	if version.IsMySQL(m.Engine) && !slices.ContainsFunc(a.diagnosis.Findings(), func(f upgrade.Finding) bool {
		return f.Severity == upgrade.Blocker && len(f.Objects) > 0
	}) {
		w.download(ctx, a, diagnose.IsServerLog)
	}
}

// awaitsLog reports whether waiting may bring the cause: a reading failed for now, or RDS has only
// pointed at a log that is not there yet.
func awaitsLog(a *attempt) bool {
	if a.err != nil {
		return rdsclient.Classify(a.err).Passing() || rdsclient.Classify(a.err) == rdsclient.Busy
	}
	return a.logsRead == 0 && slices.ContainsFunc(a.events, func(e upgrade.Event) bool { return diagnose.IsFailure(e) && mentionsLog(e) })
}

func mentionsLog(e upgrade.Event) bool { return strings.Contains(e.Message, ".log") }

// warnings returns what the record of a successful upgrade warns of. RDS's verdict stands: nothing in it blocks.
func warnings(a *attempt, m upgrade.Member) upgrade.Findings {
	findings := slices.DeleteFunc(attribute(a.diagnosis.Findings(), m), func(f upgrade.Finding) bool { return f.Severity == upgrade.Blocker })
	if a.err != nil {
		findings.Add(skipped(m.ID, "the upgrade's logs and events for warnings", a.err))
	}
	return findings
}

// explain returns at least one blocker for a failed step.
func explain(a *attempt, m upgrade.Member, step *upgrade.Step) upgrade.Findings {
	findings := attribute(a.diagnosis.Findings(), m)
	explained := findings.Blocked()
	retry := "Read its events and logs in the RDS console, clear the cause, and run the same request again."
	switch {
	case m.Broken() || step.Call == "" && m.Role == upgrade.Replica:
		findings.Add(progress.Verify([]upgrade.Member{m}, step.To)...)
	case explained:
	case step.Watch.Began || a.logsRead > 0:
		findings.Add(upgrade.Block(upgrade.UpgradeRolledBack, m.ID,
			fmt.Sprintf("RDS began to upgrade %s to %s and brought it back on %s, and neither its events nor its logs say why.", m.ID, step.To, m.Lowest()), retry))
	default:
		findings.Add(upgrade.Block(upgrade.UpgradeNotStarted, m.ID,
			fmt.Sprintf("RDS accepted the upgrade of %s to %s, and showed no sign of starting it in %s.", m.ID, step.To, step.FinishedAt.Sub(step.StartedAt).Round(time.Minute)), retry))
	}
	if m.Awaits(step.To) {
		findings.Add(upgrade.Warn(upgrade.TargetPending, m.ID,
			fmt.Sprintf("%s is still pending on %s, so RDS may yet start it, at the latest in the maintenance window.", step.To, m.ID),
			"Run the same request again to watch it, or withdraw the pending version in the RDS console."))
	}
	return append(findings, gaps(a, m)...)
}

// gaps says what is missing from the record of a failure.
func gaps(a *attempt, m upgrade.Member) upgrade.Findings {
	switch {
	case a.err != nil:
		return upgrade.Findings{skipped(m.ID, "all of the failed upgrade's logs and events", a.err)}
	case a.logsRead == 0:
		host := cmp.Or(a.host.ID, m.ID)
		return upgrade.Findings{upgrade.Warn(upgrade.NoUpgradeLog, m.ID, "RDS left no upgrade log of this attempt on "+host+".",
			fmt.Sprintf("Look again in a few minutes, under Logs & events in the console or with: aws rds describe-db-log-files --region %s --db-instance-identifier %s", m.Region, host))}
	}
	return nil
}

func attribute(findings upgrade.Findings, m upgrade.Member) upgrade.Findings {
	for i := range findings {
		findings[i].Resource = m.ID
	}
	return findings
}
