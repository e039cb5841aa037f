package notify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
)

// findingsLimit keeps a message readable, and far inside SNS's 256 KiB.
const findingsLimit = 24 << 10

var notSubjectSafe = regexp.MustCompile(`[^ -~]`)

// subject fits SNS's rules: printable ASCII, under 100 characters.
func subject(status string, r api.Result) string {
	line := strings.TrimSpace(fmt.Sprintf("stepup %s: %s %s", status, r.Database, r.TargetVersion))
	return fmt.Sprintf("%.99s", notSubjectSafe.ReplaceAllString(line, "?"))
}

func endingText(r api.Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s. %s\n", strings.ToUpper(string(r.Outcome)), r.Summary)
	writeFindings(&b, r.Findings)
	if len(r.Members) > 0 {
		b.WriteString("\nMembers:\n")
	}
	for _, m := range r.Members {
		fmt.Fprintf(&b, "  %s (%s, %s): %s, %s\n", m.ID, m.Role, m.Region, m.Lowest(), m.Status)
	}
	if r.WayBack != nil {
		fmt.Fprintf(&b, "\n%s\n", r.WayBack.Summary)
	}
	if r.HandBack != nil {
		b.WriteString("\nStill to do:\n  Update the version in your infrastructure code. Otherwise its next apply will try to downgrade.\n")
		for _, work := range r.HandBack.ToDo {
			fmt.Fprintf(&b, "  %s\n", work)
		}
	}
	fmt.Fprintf(&b, "\nThe whole result, with what was created and the way back:\n  stepup watch %s\n", plan.ShellWord(r.Execution))
	return b.String()
}

func approvalText(proposal api.Result, until time.Time) string {
	var b strings.Builder
	verb := "upgrade"
	if slices.ContainsFunc(proposal.Steps, func(step api.Step) bool { return step.Action == api.SetAside }) {
		verb = "revert"
	}
	fmt.Fprintf(&b, "stepup asks to %s %s (%s) from %s to %s.\n\n", verb, proposal.Database, proposal.Engine, proposal.FromVersion, proposal.TargetVersion)
	for i, step := range proposal.Steps {
		fmt.Fprintf(&b, "  %d. %s (%s)", i+1, step.Summary, step.Member.Region)
		if step.Outage {
			b.WriteString(" - OUTAGE")
		}
		b.WriteString("\n")
	}
	writeFindings(&b, proposal.Findings)
	fmt.Fprintf(&b, "\nAnswer by %s:\n  stepup approve %s --plan-id %s\n  stepup approve %[2]s --reject\n",
		until.UTC().Format(time.RFC3339), plan.ShellWord(proposal.Execution), plan.ShellWord(proposal.PlanID))
	return b.String()
}

func writeFindings(b *strings.Builder, findings api.Findings) {
	for _, f := range findings.Fit(findingsLimit) {
		fmt.Fprintf(b, "\n%s %s (%s)\n  %s\n", f.Severity, f.Code, f.Resource, f.Summary)
		if len(f.Objects) > 0 {
			fmt.Fprintf(b, "  Objects: %s\n", strings.Join(f.Objects, ", "))
		}
		if f.ObjectsOmitted > 0 {
			fmt.Fprintf(b, "  and %d more\n", f.ObjectsOmitted)
		}
		if f.Code == api.QueryBreaks || f.Code == api.QuerySlower || f.Code == api.QueryPlanChanged { // its evidence is masked, unlike a log's
			fmt.Fprintf(b, "  %s\n", strings.Join(f.Evidence, "\n  "))
		}
		fmt.Fprintf(b, "  Fix: %s\n", strings.ReplaceAll(f.Fix, "\n", "\n    "))
	}
}
