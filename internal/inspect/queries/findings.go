package queries

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// plansShown is how many changed plans get a finding. Statements come the costliest first.
const plansShown = 20

// Findings reports a finished comparison: what breaks, what is slower, whose plan has changed, and how much was covered.
func (c *Comparison) Findings(statements []Statement, options api.Queries) (findings api.Findings) {
	var covered coverage
	for _, s := range statements {
		covered.milliseconds += s.Milliseconds
	}
	told := map[string]bool{}
	for i, key := range keys(statements) {
		s := statements[i]
		v, judged := c.Verdicts[key]
		if !judged {
			v.Skipped = "there was no time or room for them"
		}
		covered.add(s, v)
		if f, found := finding(s, v, options, covered.share(s.Milliseconds)); found && !told[f.Summary] && (!v.PlanChanged || covered.changed <= plansShown) {
			findings, told[f.Summary] = append(findings, f), true
		}
	}
	findings = append(findings, covered.finding())
	findings.Sort()
	return findings
}

func finding(s Statement, v verdict, options api.Queries, share string) (f api.Finding, found bool) {
	if !v.Breaks && !v.Slower && !v.PlanChanged {
		return f, false
	}
	id, masked, unit := s.ID(), s.Mask(s.Text), map[Dialect]string{PostgreSQL: "blocks", MySQL: "rows read"}[s.Dialect]
	subject := "The statement " + id
	if s.Database != "" {
		subject += " in " + s.Database
	}
	if s.Milliseconds > 0 {
		subject += ", which has " + share + " of production's time,"
	}
	plans := []string{"Plan before: " + v.Before.Plan, "Plan after:  " + v.After.Plan}
	if v.Slower {
		plans = []string{"Plan before: " + v.Before.PlanAsRun, "Plan after:  " + v.After.PlanAsRun}
	}
	switch times := v.After.Milliseconds / max(v.Before.Milliseconds, 0.001); {
	case v.Breaks:
		f = api.Block(api.QueryBreaks, "", fmt.Sprintf("%s works on the old version and fails on the new one: %s.", subject, strings.TrimSuffix(v.After.Refusal, ".")),
			fmt.Sprintf(`%s To upgrade all the same, add "acceptBroken": [%q] to the request's queries.`, fixFor(masked, v.After.Refusal), id))
		if plans = nil; slices.Contains(options.AcceptBroken, id) {
			f.Severity, f.Fix = api.Warning, fixFor(masked, v.After.Refusal)
		}
	case v.Slower:
		after := fmt.Sprintf("%.1f ms and %d %s", v.After.Milliseconds, v.After.Work, unit)
		if v.After.TimedOut {
			after = fmt.Sprintf("more than %s", Timeout)
		}
		f = api.Warn(api.QuerySlower, "", fmt.Sprintf("%s takes %.0f times as long: %.1f ms and %d %s before, and %s after.", subject, times, v.Before.Milliseconds, v.Before.Work, unit, after),
			"Compare the two plans. Better statistics, an index or a rewrite usually brings the old one back.")
		if options.MaxSlowdown > 0 && times > options.MaxSlowdown {
			f.Severity, f.Fix = api.Blocker, f.Fix+" Or raise maxSlowdown."
		}
	case v.Measured:
		f = api.Note(api.QueryPlanChanged, "", fmt.Sprintf("%s has another plan. It took %.1f ms before and %.1f ms after.", subject, v.Before.Milliseconds, v.After.Milliseconds), "Nothing.")
	default:
		f = api.Note(api.QueryPlanChanged, "", subject+" has another plan, which was not measured.", "Most changed plans are harmless. To know, run it on copies of both versions.")
	}
	f.Objects, f.Source, f.Evidence = []string{id}, "the statement, with its values masked", append([]string{fmt.Sprintf("%.1500s", masked)}, plans...)
	return f, true
}

type coverage struct {
	milliseconds, checkedMilliseconds                  float64
	statements, checked, measured, changed, unanalyzed int
	skipped                                            map[string]int
	examples                                           []string
}

func (c *coverage) add(s Statement, v verdict) {
	if c.statements++; v.Skipped != "" {
		if c.skipped == nil {
			c.skipped = map[string]int{}
		}
		if c.skipped[v.Skipped]++; v.Detail != "" && len(c.examples) < 10 {
			c.examples = append(c.examples, fmt.Sprintf("%s: %.200s (%s)", s.ID(), s.Mask(s.Text), v.Detail))
		}
		return
	}
	c.checked, c.checkedMilliseconds = c.checked+1, c.checkedMilliseconds+s.Milliseconds
	for count, counts := range map[*int]bool{&c.measured: v.Measured, &c.changed: v.PlanChanged, &c.unanalyzed: v.Unanalyzed} {
		if counts {
			*count++
		}
	}
}

func (c *coverage) share(milliseconds float64) string {
	return fmt.Sprintf("%.1f%%", 100*milliseconds/max(c.milliseconds, 1e-9))
}

func (c *coverage) finding() api.Finding {
	summary := fmt.Sprintf("Checked %d of %d statements", c.checked, c.statements)
	if c.milliseconds > 0 {
		summary += " (" + c.share(c.checkedMilliseconds) + " of the time that the statistics have recorded)"
	}
	summary += fmt.Sprintf(", and ran %d on both sides. A statement that is only planned can still fail or be slower.", c.measured)
	sentences := []string{summary}
	for _, why := range slices.Sorted(maps.Keys(c.skipped)) {
		sentences = append(sentences, fmt.Sprintf("Left out %d, because %s.", c.skipped[why], why))
	}
	summary = strings.Join(sentences, " ")
	if c.changed > plansShown {
		summary += fmt.Sprintf(" %d have another plan, and the first %d are shown.", c.changed, plansShown)
	}
	f := api.Note(api.QueriesNotChecked, "", summary, "Statistics keep no values, and may miss statements. Give those that matter most as your application sends them.")
	switch {
	case c.checked == 0:
		f.Severity, f.Summary, f.Fix = api.Blocker, "Nothing could be checked. "+summary, "Clear the cause, and check that the login and the database are the application's."
	case c.unanalyzed > 0:
		f.Severity, f.Fix = api.Warning, "Run ANALYZE on the new server, and compare again:\nstepup finish --dsn DSN"
		f.Summary += fmt.Sprintf(" The plans and times of %d were not compared, because their tables have no statistics on the new server.", c.unanalyzed)
	}
	if f.Objects = []string{}; c.examples != nil {
		f.Source, f.Evidence = "the statements that were not checked", c.examples
	}
	return f
}
