package queries

import "regexp"

// A verdict is what became of one statement.
type verdict struct {
	// Skipped says why it was not checked, and Detail what the server said.
	Skipped string `json:"skipped,omitempty"`
	Detail  string `json:"detail,omitempty"`

	Breaks      bool `json:"breaks,omitempty"`
	Slower      bool `json:"slower,omitempty"`
	PlanChanged bool `json:"planChanged,omitempty"`
	// Measured is set if it was run on both sides, and Unanalyzed if it was not compared for want of statistics.
	Measured   bool `json:"measured,omitempty"`
	Unanalyzed bool `json:"unanalyzed,omitempty"`
	// The readings are kept only where a finding shows them.
	Before Reading `json:"before,omitzero"`
	After  Reading `json:"after,omitzero"`
}

// Times swing by a factor of two on a busy machine, and the work done does not. Estimated cost is no judge at all.
const (
	slowerBy, slowerByMilliseconds = 3, 20
	moreWorkBy                     = 1.2
)

func judge(s Statement, before, after Reading) verdict {
	v := verdict{Before: before, After: after}
	v.Measured = before.Values != "" && before.Values == after.Values && !before.TimedOut
	switch {
	case before.Refusal != "" && !before.RefusedToRun:
		return verdict{Skipped: "they fail on the old version too, or cannot be prepared as they are stored", Detail: before.Refusal}
	case after.Unsure && !after.RefusedToRun:
		return verdict{Skipped: "the new server would not look at them", Detail: after.Refusal}
	// With values that we chose, an error in running it counts only if the same values have worked before.
	case after.Refusal != "" && !after.Unsure && (!after.RefusedToRun || before.Values != "" || !s.Guessed):
		v.Breaks = true
	case after.Unanalyzed && !before.Unanalyzed:
		return verdict{Unanalyzed: true}
	case v.Measured && after.Milliseconds >= max(slowerBy*before.Milliseconds, before.Milliseconds+slowerByMilliseconds) &&
		(after.TimedOut || float64(after.Work) > moreWorkBy*float64(before.Work)):
		v.Slower = true
	case before.Plan != after.Plan && before.Plan != "" && after.Plan != "":
		v.PlanChanged = true
	default:
		return verdict{Measured: v.Measured}
	}
	return v
}

// causes match a masked statement, a newline and its error. The first that fits explains the break.
var causes = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`(?is)pg_stat_bgwriter.*\n42703`), "PostgreSQL 17 moved the checkpoint counters to pg_stat_checkpointer, and the backends' to pg_stat_io."},
	{regexp.MustCompile(`(?is)pg_stat_statements.*\n42703`), "pg_stat_statements has renamed its columns of times, such as total_time to total_exec_time."},
	{regexp.MustCompile(`(?is)\bjson_(value|query|exists|table|object|array|scalar|serialize) ?\(.*\n42`), "This is now SQL/JSON syntax. Put a function of your own with that name in double quotes, or qualify it with its schema."},
	{regexp.MustCompile(`(?is)extract.*\n(0A000|22023)`), "From PostgreSQL 14, EXTRACT refuses a unit that the type lacks. Cast the value to timestamp."},
	{regexp.MustCompile(`\n(42703|42P01|42883|42704|1054|1146|1305|1109)\b`), "The new version lacks something that it names. Its release notes give the replacement."},
	{regexp.MustCompile(`\n1193\b`), "The new version has removed that variable. Its release notes give the replacement."},
	{regexp.MustCompile(`(?is)group by .*\n1064.* near '(asc|desc)\b`), "MySQL 8.0 has no ASC or DESC in GROUP BY. Add an ORDER BY instead."},
	{regexp.MustCompile(`(?is)\n1064.* near '(slave|master)\b`), "MySQL 8.4 has removed the statements with SLAVE and MASTER. Use those with REPLICA, SOURCE or BINARY LOG."},
	{regexp.MustCompile(`\n1064\b`), "The word at the error may be reserved now, and needs backquotes; or the syntax has been removed."},
	{regexp.MustCompile(`\n1038\b`), "MySQL 8.0 carries JSON columns through a sort. Sort the keys in a subquery and join the rest, index the order, or raise sort_buffer_size."},
	{regexp.MustCompile(`\n3685\b`), `MySQL 8.0 has another library for regular expressions. Write \b in place of [[:<:]] and [[:>:]].`},
}

func fixFor(masked, refusal string) string {
	for _, c := range causes {
		if c.pattern.MatchString(masked + "\n" + refusal) {
			return c.fix
		}
	}
	return "Rewrite it so that both versions take it."
}
