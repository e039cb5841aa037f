package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Evidence is what an attempt's events and logs say of a member. What cannot be read says nothing.
type Evidence struct{ Began, Failed bool }

// Evidence returns whether the attempt has begun, and whether it has failed.
func (a *Attempt) Evidence() Evidence {
	return Evidence{Began: slices.ContainsFunc(a.events, diagnose.IsStart), Failed: a.diagnosis.Failed()}
}

// Findings returns all that the record says.
func (a *Attempt) Findings() api.Findings { return a.diagnosis.Findings().About(a.member.ID) }

// HasLogs reports whether any log of the attempt has been read.
func (a *Attempt) HasLogs() bool { return a.logsRead > 0 }

// AwaitsLog reports whether waiting may bring the cause: a reading failed for now, or RDS has only
// pointed at a log that is not there yet.
func (a *Attempt) AwaitsLog() bool {
	if a.err != nil {
		return rds.Classify(a.err).Transient() || rds.Classify(a.err) == rds.Busy
	}
	return a.logsRead == 0 && slices.ContainsFunc(a.events, func(e database.Event) bool { return diagnose.IsFailure(e) && mentionsLog(e) })
}

func mentionsLog(e database.Event) bool { return strings.Contains(e.Message, ".log") }

// Warnings returns what the record of a successful upgrade warns of. RDS's verdict stands: nothing in it blocks.
func (a *Attempt) Warnings() api.Findings {
	findings := slices.DeleteFunc(a.Findings(), func(f api.Finding) bool { return f.Severity == api.Blocker })
	if a.err != nil {
		findings.Add(Skipped(a.member.ID, "the upgrade's logs and events for warnings", a.err))
	}
	return findings
}

// Gaps says what is missing from the record of a failure.
func (a *Attempt) Gaps() api.Findings {
	switch {
	case a.err != nil:
		return api.Findings{Skipped(a.member.ID, "all of the failed upgrade's logs and events", a.err)}
	case a.logsRead == 0 && !slices.ContainsFunc(a.events, diagnose.IsDeploymentFailure):
		host := cmp.Or(a.host.ID, a.member.ID)
		return api.Findings{api.Warn(api.NoUpgradeLog, a.member.ID, "RDS left no upgrade log of this attempt on "+host+".",
			fmt.Sprintf("Look again in a few minutes, under Logs & events in the console or with: aws rds describe-db-log-files --region %s --db-instance-identifier %s", a.member.Region, plan.ShellWord(host)))}
	}
	return nil
}

// ExplainDeployment gives the cause that a failed blue/green deployment's own status names, if any.
func ExplainDeployment(d database.Deployment) api.Findings {
	var diagnosis diagnose.Diagnosis
	if e := (database.Event{Message: d.Details}); diagnose.IsDeploymentFailure(e) {
		diagnosis.ReadEvents([]database.Event{e})
	}
	return diagnosis.Findings()
}
