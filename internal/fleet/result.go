package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
)

// A Result reports on a fleet: its plan, where it stands, or how it ended.
type Result struct {
	SchemaVersion int         `json:"schemaVersion"`
	Outcome       api.Outcome `json:"outcome"`
	Summary       string      `json:"summary"`
	// Findings are about the fleet as a whole. Causes groups those of its databases.
	Findings api.Findings `json:"findings"`
	Causes   []Cause      `json:"causes"`

	Fleet         string       `json:"fleet"`
	TargetVersion string       `json:"targetVersion,omitempty"`
	PlanID        string       `json:"planId,omitempty"`
	Pins          []Pin        `json:"pins"`
	Counts        Counts       `json:"counts"`
	Waves         []WaveResult `json:"waves"`
	Databases     []Entry      `json:"databases"`

	Execution  string    `json:"execution,omitempty"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	// Abridged is set when detail was left out to fit a limit of Step Functions. stepup watch has it all.
	Abridged bool `json:"abridged,omitempty"`
}

// WouldHalt reports whether a plan's only blocker is that more databases are blocked than it tolerates.
func (r Result) WouldHalt() bool {
	blockers := r.Findings.Blockers()
	return len(blockers) == 1 && blockers[0].Code == Halted
}

// A WaveResult is one wave's share of a result.
type WaveResult struct {
	Name           string            `json:"name"`
	MaxConcurrency int               `json:"maxConcurrency"`
	Bake           datafile.Duration `json:"bake,omitempty"`
	// BakeUntil is set while the wave bakes.
	BakeUntil time.Time `json:"bakeUntil,omitzero"`
	Counts    Counts    `json:"counts"`
}

// A Cause is the databases that share a finding, with the first one's as the example.
type Cause struct {
	api.Finding
	Databases []string `json:"databases"`
}

// Counts is how many databases have each outcome.
type Counts map[api.Outcome]int

// Count counts entries by outcome.
func Count(entries []Entry) Counts {
	counts := Counts{}
	for _, e := range entries {
		counts[e.Outcome]++
	}
	return counts
}

// Total counts the databases.
func (c Counts) Total() (n int) {
	for _, count := range c {
		n += count
	}
	return n
}

func (c Counts) String() string {
	var parts []string
	for _, outcome := range []api.Outcome{
		api.Upgraded, api.Planned, api.Unchanged, Running, api.Unfinished, api.Failed, api.Refused, api.Cancelled, NotStarted,
	} {
		if c[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c[outcome], strings.ReplaceAll(string(outcome), "-", " ")))
		}
	}
	return strings.Join(parts, ", ")
}

// Result gives the run's account. Until the run has finished, its outcome is Running.
func (r *Run) Result(entries []Entry) Result {
	entries = r.standing(entries)
	result := Result{
		SchemaVersion: api.SchemaVersion, Outcome: Running, Findings: append(api.Findings{}, r.Findings...), Causes: causes(entries),
		Fleet: r.File.Title(), TargetVersion: r.File.TargetVersion, Pins: append([]Pin{}, r.Memory.Pins...),
		Counts: Count(entries), Waves: []WaveResult{}, Databases: entries,
		Execution: r.Execution.Name, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
	result.Findings.Sort()
	for i := range r.Sizes {
		w := r.File.Waves[i]
		result.Waves = append(result.Waves, WaveResult{Name: w.Name, MaxConcurrency: w.Concurrency(), Bake: w.Bake, Counts: Count(entries[r.firstOf(i+1):r.firstOf(i+2)])})
	}
	if !r.FinishedAt.IsZero() {
		result.Outcome = r.judge(result.Counts)
	} else if r.Wave > 0 && r.File.Waves[r.Wave-1].Bake > 0 {
		result.Waves[r.Wave-1].BakeUntil = r.BakeUntil
	}
	if r.Wave > 0 || result.Outcome.Succeeded() { // a planId is a pass past planning, which a refused plan must not give
		result.PlanID = r.PlanID
	}
	result.Summary = r.summary(result)
	return result
}

// standing returns the entries as they stand. Once waves have begun, a plan no longer says where a database is.
func (r *Run) standing(entries []Entry) []Entry {
	entries = append([]Entry{}, entries...)
	for i := range entries {
		if e := &entries[i]; r.Wave > 0 && !e.Ended() {
			e.Outcome, e.Summary, e.Findings = NotStarted, "", nil
		}
	}
	for _, slot := range r.Lanes {
		if e := &entries[slot.Entry]; slot.Busy && !e.Ended() {
			e.Outcome, e.Execution, e.StartedAt = Running, r.ChildName(slot, *e), slot.Since
			if !r.FinishedAt.IsZero() {
				e.Outcome, e.Summary = api.Unfinished, "The fleet ended before this run was recorded, so its state is unknown."
			}
		}
	}
	return entries
}

// judge returns the first outcome that fits, as for one database: a fleet that is part done is unfinished.
func (r *Run) judge(c Counts) api.Outcome {
	switch {
	case !r.Stopped() && c[api.Unchanged] == r.Size():
		return api.Unchanged
	case !r.Stopped() && c[api.Planned] > 0 && (r.Wave == 0 || c[api.Planned]+c[api.Unchanged] == r.Size()): // or only rehearsed
		return api.Planned
	case r.Stopped() && r.LastWave() && r.OwesBake() && c[api.Upgraded]+c[api.Unchanged] == r.Size():
		return api.Unfinished
	case r.Wave > 0 && c[api.Upgraded] > 0 && c[api.Upgraded]+c[api.Unchanged] == r.Size():
		return api.Upgraded
	case r.Wave > 0 && (c[api.Upgraded]+c[api.Unfinished] > 0 || r.Findings.Has(Halted)):
		return api.Unfinished
	case r.Findings.Has(api.CancelledByPerson):
		return api.Cancelled
	case c[api.Failed] > 0:
		return api.Failed
	default:
		return api.Refused
	}
}

func (r *Run) summary(result Result) string {
	var sentences []string
	if r.Size() > 0 {
		sentences = append(sentences, fmt.Sprintf("%s: %s.", databases(r.Size()), result.Counts))
	}
	if r.Wave == 0 && result.Outcome != Running {
		sentences = append(sentences, "Nothing was changed.")
	}
	if result.Findings.Blocked() {
		sentences = append(sentences, result.Findings[0].Summary)
	}
	return strings.Join(sentences, " ")
}

func databases(n int) string {
	if n == 1 {
		return "1 database"
	}
	return fmt.Sprintf("%d databases", n)
}

// causes groups blockers and warnings by code: blockers first, and then the commonest.
func causes(entries []Entry) []Cause {
	grouped := []Cause{}
	for _, e := range entries {
		var counted []int
		for _, f := range e.Findings {
			if f.Severity == api.Info {
				continue
			}
			i := slices.IndexFunc(grouped, func(c Cause) bool { return c.Code == f.Code && c.Severity == f.Severity })
			if i < 0 {
				i, grouped = len(grouped), append(grouped, Cause{Finding: f})
			}
			if !slices.Contains(counted, i) {
				counted, grouped[i].Databases = append(counted, i), append(grouped[i].Databases, e.Database)
			}
		}
	}
	slices.SortStableFunc(grouped, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(len(b.Databases), len(a.Databases)))
	})
	return grouped
}

// Overall returns the fleet as the result of one run, for the history and for notifications.
func (r Result) Overall() api.Result {
	findings := slices.Clone(r.Findings)
	for _, cause := range r.Causes {
		cause.Resource, cause.Objects, cause.ObjectsOmitted = databases(len(cause.Databases)), cause.Databases, 0
		findings = append(findings, cause.Finding)
	}
	return api.Result{
		SchemaVersion: r.SchemaVersion, Outcome: r.Outcome, Summary: r.Summary, Findings: findings, Database: r.Fleet,
		TargetVersion: r.TargetVersion, PlanID: r.PlanID, Execution: r.Execution, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
}

// Abridge returns the result within limit bytes of JSON. The databases that need a person are the last to go.
func (r Result) Abridge(limit int) Result {
	r.Databases, r.Causes = slices.Clone(r.Databases), slices.Clone(r.Causes)
	cuts := []func(){
		func() {
			r.Findings = r.Findings.Fit(limit / 4)
			for i := range r.Databases {
				r.Databases[i].Findings = nil
			}
			for i, c := range r.Causes {
				r.Causes[i].Databases = c.Databases[:min(len(c.Databases), 20)]
			}
		},
		func() {
			for i, e := range r.Databases {
				r.Databases[i] = Entry{Database: e.Database, Wave: e.Wave, Outcome: e.Outcome, Region: e.Region}
			}
		},
		func() {
			r.Databases = slices.DeleteFunc(r.Databases, func(e Entry) bool { return !IsFailure(e.Outcome) })
		},
		func() {
			r.Databases, r.Causes = r.Databases[:min(len(r.Databases), 40)], r.Causes[:min(len(r.Causes), 2)]
		},
		func() { r.Waves, r.Pins = []WaveResult{}, []Pin{} },
	}
	for ; len(cuts) > 0 && len(encode(r)) > limit; cuts = cuts[1:] {
		r.Abridged = true
		cuts[0]()
	}
	return r
}
