package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/compress"
)

// SchemaVersion is the version of the state's format. version1.go reads the one before.
const SchemaVersion = 2

// A state may not be larger than 256 KiB. Names repeat all through one, so a large one shrinks to a
// few percent when it is compressed.
const (
	// plainLimit is the largest that is left as plain JSON, for people to read in the console.
	plainLimit = 96 << 10
	// findingsLimit is for each job's findings, before compression.
	findingsLimit = 64 << 10
	// plannedLimit is the most that a plan may take once compressed. The rest is room for progress, findings and a crash.
	plannedLimit = 128 << 10
)

// An envelope is a State as JSON. Its top level is what the definition reads and writes, and what
// tells a person in the console what the run is doing. The definition fails on a missing next, waitSeconds or tidy.
type envelope struct {
	SchemaVersion int       `json:"schemaVersion"`
	Phase         Phase     `json:"phase"`
	Progress      string    `json:"progress,omitempty"`
	Execution     Execution `json:"execution"`

	Next        Stage           `json:"next"`
	WaitSeconds int             `json:"waitSeconds"`
	Cleanup     Stage           `json:"tidy"`
	Input       json.RawMessage `json:"input,omitempty"`
	Answer      json.RawMessage `json:"answer,omitempty"`
	Crash       *Crash          `json:"crash,omitempty"`

	// A fleet that began under version 1 reads these two of production, to see whether a child has begun.
	Prepared  bool      `json:"prepared,omitempty"`
	ChangedAt time.Time `json:"changedAt,omitzero"`

	// The rest of the state is in one of these.
	Run        json.RawMessage `json:"run,omitempty"`
	Compressed []byte          `json:"compressed,omitempty"`
}

// fields is State without its methods for JSON.
type fields State

// MarshalJSON implements json.Marshaler.
func (s State) MarshalJSON() ([]byte, error) {
	e := envelope{
		SchemaVersion: SchemaVersion, Phase: s.Phase, Progress: s.progress(), Execution: s.Execution,
		Next: s.Pace.Next, WaitSeconds: s.Pace.WaitSeconds, Cleanup: s.Cleanup, Input: s.Input, Answer: s.Gates.Answer, Crash: s.Crash,
		Prepared: s.Production.Status != Unprepared, ChangedAt: s.Production.ChangedAt,
	}
	s.Production.Findings = s.Production.Findings.Fit(findingsLimit)
	if s.Trial != nil {
		s.Trial = new(*s.Trial)
		s.Trial.Findings = s.Trial.Findings.Fit(findingsLimit)
	}
	var err error
	if e.Run, err = json.Marshal(fields(s)); err != nil {
		return nil, err
	} else if len(e.Run) > plainLimit {
		e.Run, e.Compressed = nil, compress.Pack(e.Run)
	}
	return json.Marshal(e)
}

// UnmarshalJSON implements json.Unmarshaler, for this version of the format and the one before.
func (s *State) UnmarshalJSON(data []byte) error {
	var e envelope
	err := json.Unmarshal(data, &e)
	if *s = (State{}); e.SchemaVersion > SchemaVersion {
		return fmt.Errorf("the run's state is of format %d, from a later release: update stepup", e.SchemaVersion)
	} else if err != nil {
		return err
	}
	s.Execution, s.Input, s.Phase, s.Cleanup, s.Crash = e.Execution, e.Input, e.Phase, e.Cleanup, e.Crash
	s.Pace.Next, s.Pace.WaitSeconds, s.Gates.Answer = e.Next, e.WaitSeconds, e.Answer
	if e.SchemaVersion < SchemaVersion { // the definition's first state has no version, and is read so too
		return s.readVersion1(data)
	}
	if e.Compressed != nil {
		if e.Run, err = compress.Unpack(e.Compressed); err != nil {
			return err
		}
	}
	return json.Unmarshal(e.Run, (*fields)(s))
}

// progress says in a line where the current job stands.
func (s *State) progress() string {
	j := s.Job()
	if len(j.Plan.Steps) == 0 {
		return ""
	}
	done, current := 0, ""
	for _, step := range j.Plan.Steps {
		if step.Status == api.StepDone || step.Status == api.StepSkipped {
			done++
		} else if step.Status.InFlight() {
			current = cmp.Or(current, " Under way: "+step.Summary+".")
		}
	}
	if j.Waiting != "" {
		current += " Waiting: " + j.Waiting + "."
	}
	return fmt.Sprintf("%s from %s to %s: %d of %d steps are done.%.1000s", j.Database.ID, j.Plan.From, j.Plan.To, done, len(j.Plan.Steps), current)
}

// TooLarge returns a blocker if the plan could outgrow what Step Functions passes from state to state.
func (s *State) TooLarge() api.Findings {
	data, err := json.Marshal(s)
	if err != nil || len(data) <= plannedLimit {
		return nil
	}
	return api.Findings{api.Block(api.PlanTooLarge, s.Production.Database.ID,
		fmt.Sprintf("The request and its plan take %d KiB even when compressed, and a run has room for %d KiB.", len(data)>>10, plannedLimit>>10),
		"Shorten the request's lists, or ask for one hop at a time.")}
}
