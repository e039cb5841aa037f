package fleet

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

// A Run is one execution of a fleet, without its entries. It is kept in the store, where the lanes
// of a wave share it, and stays small however many databases there are.
type Run struct {
	Execution run.Execution `json:"execution"`
	StartedAt time.Time     `json:"startedAt"`
	// File is the fleet's, less its lists of databases.
	File File   `json:"file"`
	Key  string `json:"key,omitempty"`
	// Sizes counts each wave's entries. They are numbered through all waves, from 0.
	Sizes  []int  `json:"sizes,omitempty"`
	PlanID string `json:"planId,omitempty"`
	Memory Memory `json:"memory,omitzero"`
	// Resumed is set if an earlier run left the fleet part done.
	Resumed bool `json:"resumed,omitempty"`

	// Wave is the current wave, counted from 1; 0 during planning.
	Wave int `json:"wave,omitempty"`
	// Next is the first entry that has not been started.
	Next     int    `json:"next,omitempty"`
	Lanes    []Slot `json:"lanes,omitempty"`
	Failures int    `json:"failures,omitempty"`
	// ChangedAt is when the last upgrade of the current wave ended.
	ChangedAt time.Time `json:"changedAt,omitzero"`
	BakeUntil time.Time `json:"bakeUntil,omitzero"`

	// Findings are about the fleet as a whole. After a blocker, nothing starts.
	Findings   api.Findings `json:"findings,omitempty"`
	FinishedAt time.Time    `json:"finishedAt,omitzero"`
}

// A Slot is what one lane is at work on. A wave has maxConcurrency lanes, and each takes the next
// entry as soon as its last has ended.
type Slot struct {
	Entry int `json:"entry"`
	// Turn counts the lane's requests for an entry, so that a repeated one gets the same answer.
	Turn  int       `json:"turn"`
	Busy  bool      `json:"busy,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// Admit takes in what the file has selected, and adds a blocker if that cannot be run.
func (r *Run) Admit(entries []Entry, pins []Pin) {
	r.Sizes, r.File.Waves = make([]int, len(r.File.Waves)), slices.Clone(r.File.Waves)
	selected := make([]string, len(entries))
	for i, e := range entries {
		r.Sizes[r.waveOf(e)]++
		selected[i] = e.Wave + " " + e.ARN
	}
	for i := range r.File.Waves {
		r.File.Waves[i].Databases = nil
	}
	if r.Resumed = !r.Memory.Since.IsZero(); len(r.Memory.Pins) > 0 {
		r.Findings.Add(api.Note(PinsKept, r.File.Title(),
			fmt.Sprintf("A run of %s left this fleet part done, so targets such as latest-minor resolve to the same versions as they did then.", r.Memory.Since.UTC().Format(time.DateOnly)),
			"To upgrade to another version, write it as targetVersion."))
	}
	r.Memory.Pins, r.PlanID = pins, digest([]any{r.Key, selected, pins})
	if r.File.PlanID != "" && r.File.PlanID != r.PlanID {
		r.Findings.Add(api.Block(api.PlanMoved, r.File.Title(), "The databases selected, or their targets, are no longer those of the plan "+r.File.PlanID+".",
			"Review 'stepup fleet plan' again, and use its planId."))
	}
	if r.Events() > eventBudget {
		r.Findings.Add(api.Block(TooLarge, r.File.Title(),
			fmt.Sprintf("%d databases in %d waves would come too near Step Functions' limit of 25,000 events an execution.", len(entries), len(r.Sizes)),
			"Split the fleet into several files."))
	}
}

// eventBudget leaves the rest of an execution's 25,000 events to retries.
const eventBudget = 20_000

// Events bounds the length of the execution's history, retries aside; a dry run's is shorter. A test holds it against the definition.
func (r *Run) Events() int {
	const perRound, perDatabase, perLane, perWave, fixed = 9, 13, 13, 20, 30
	events := fixed
	for i, w := range r.File.Waves {
		events += perWave + perDatabase*r.Sizes[i] + perLane*min(w.Concurrency(), r.Sizes[i])
		if w.Bake > 0 {
			events += perRound * (bakeRounds + 1)
		}
	}
	return events
}

// Size counts the entries.
func (r *Run) Size() int { return r.firstOf(len(r.Sizes) + 1) }

// firstOf returns the first entry of a wave, counted from 1.
func (r *Run) firstOf(wave int) (entry int) {
	for _, size := range r.Sizes[:wave-1] {
		entry += size
	}
	return entry
}

// WaveBounds returns the first entry of the current wave, and the one after its last.
func (r *Run) WaveBounds() (from, to int) { return r.firstOf(r.Wave), r.firstOf(r.Wave + 1) }

func (r *Run) waveOf(e Entry) int {
	return slices.IndexFunc(r.File.Waves, func(w Wave) bool { return w.Name == e.Wave })
}

// Request returns the request for one database.
func (r *Run) Request(e Entry) api.Request {
	wave := r.waveOf(e)
	request := r.File.RequestOf(wave)
	// The host in a secret is one database's, and the others must not be judged by it.
	if shared := r.Sizes[wave] > 1 || r.File.Waves[wave].SQL == nil && r.Size() > 1; shared && request.SQL != nil {
		request.SQL.SharedLogin = true
	}
	request.Database, request.Region, request.TargetVersion = e.ARN, e.Region, e.TargetVersion
	return request
}

var notNameSafe = regexp.MustCompile(`[^\w-]+`)

// ChildName names the execution of a slot's entry. It is the same each time, so that a repeated start starts nothing.
func (r *Run) ChildName(slot Slot, e Entry) string {
	return fmt.Sprintf("%.50s-f%.5x-%d", notNameSafe.ReplaceAllString(e.Database, "-"), sha256.Sum256([]byte(r.Execution.ID)), slot.Entry+1)
}

// Stopped reports whether nothing new may start.
func (r *Run) Stopped() bool { return r.Findings.Blocked() }

// Cancel stops the fleet on a person's word.
func (r *Run) Cancel(by string) {
	r.Findings.Add(api.Block(api.CancelledByPerson, r.File.Title(), by+" cancelled the fleet.", carryOn))
}

const carryOn = "Run the same file again: it carries on."

// Crash stops the fleet because its execution could not go on.
func (r *Run) Crash(crash run.Crash) {
	if crash.Error == run.Aborted {
		r.Findings.Add(api.Block(api.CancelledByPerson, r.File.Title(), "The fleet's execution was stopped or timed out. Any operation that RDS has already accepted continues.", carryOn))
		return
	}
	r.Findings.Add(api.Block(api.StepCrashed, r.File.Title(), fmt.Sprintf("A step failed and will not be retried (%s): %.500s", crash.Error, crash.Cause), carryOn))
}
