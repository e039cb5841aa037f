package run

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// version1 is what a state of that version has besides the envelope's fields. While it upgraded a
// copy or green, that job was at the top, and production's was set aside.
type version1 struct {
	job1
	Aside *job1 `json:"aside"`

	StartedAt    time.Time            `json:"startedAt"`
	ChangedAt    time.Time            `json:"changedAt"`
	ReadAt       time.Time            `json:"readAt"`
	Waiting      string               `json:"waiting"`
	WaitingSince time.Time            `json:"waitingSince"`
	Prepared     bool                 `json:"prepared"`
	Completed    bool                 `json:"completed"`
	Acted        map[string]time.Time `json:"acted"`
	Claimed      int                  `json:"claimed"`

	PausedAt time.Time     `json:"pausedAt"`
	Paused   time.Duration `json:"paused"`
	OpensAt  time.Time     `json:"opensAt"`
	Approval *api.Decision `json:"approval"`
	Alarms   []api.Alarm   `json:"alarms"`

	Analysis  Analysis       `json:"analysis"`
	Rehearsal *api.Rehearsal `json:"rehearsal"`
	Green     *struct {
		Green
		AtGates bool `json:"atGates"`
	} `json:"green"`
	Created         []api.Created `json:"created"`
	Snapshot        string        `json:"snapshot"`
	SnapshotVersion string        `json:"snapshotVersion"`
	Restore         *api.Restore  `json:"restore"`
}

type job1 struct {
	Request  api.Request       `json:"request"`
	Database database.Database `json:"database"`
	Began    string            `json:"began"`
	Plan     plan.Plan         `json:"plan"`
	Hop      int               `json:"hop"`
	Findings api.Findings      `json:"findings"`
}

func (old job1) job(since time.Time) Job {
	j := newJob(old.Request, since)
	j.Database, j.Shape, j.Plan, j.Hop, j.Findings = old.Database, old.Began, old.Plan, old.Hop, old.Findings
	return j
}

func (s *State) readVersion1(data []byte) error {
	var old version1
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	top := old.job(cmp.Or(old.ChangedAt, old.StartedAt))
	top.ChangedAt, top.Paused, top.ReadAt, top.Acted = old.ChangedAt, old.Paused, old.ReadAt, old.Acted
	top.Waiting, top.WaitingSince = old.Waiting, old.WaitingSince
	if old.Completed {
		top.Status = Completed
	} else if old.Prepared {
		top.Status = Prepared
	}
	s.Request, s.Production = old.Request, top
	if old.Aside != nil {
		s.Request, s.Production, s.Trial = old.Aside.Request, old.Aside.job(old.StartedAt), &top
	}
	s.StartedAt, s.Claimed, s.Analysis, s.Rehearsal = old.StartedAt, old.Claimed, old.Analysis, old.Rehearsal
	s.Gates.PausedAt, s.Gates.OpensAt, s.Gates.Approval, s.Gates.Alarms = old.PausedAt, old.OpensAt, old.Approval, old.Alarms
	s.Snapshot = Snapshot{ARN: old.Snapshot, Version: old.SnapshotVersion, Restore: old.Restore}
	for _, created := range old.Created {
		s.NoteCreated(created)
	}
	if old.Green != nil {
		s.Green = &old.Green.Green
	}
	s.Phase = s.phaseOfVersion1(old.Green != nil && old.Green.AtGates)
	return nil
}

// phaseOfVersion1 works the phase out from the stage, and where that was a wait, from what was under way.
func (s *State) phaseOfVersion1(atGates bool) Phase {
	j, next := s.Job(), s.Pace.Next
	underWay := func(action api.Action) bool {
		return slices.ContainsFunc(j.Steps(action), func(step *api.Step) bool { return step.Status.InFlight() })
	}
	switch {
	case next == "":
		return Planning
	case next == ToBlueGreen && atGates, next == ToWait && (underWay(api.SwitchOver) || atGates && s.Gates.PausedAt.IsZero()):
		return SwitchingOver
	case next != ToWait && stages[next] != nil:
		return stages[next][0]
	case !s.Gates.PausedAt.IsZero():
		return AwaitingWindow
	case s.Trial == nil && stages[s.Cleanup] != nil:
		return stages[s.Cleanup][0]
	case j.Status == Completed:
		return Analyzing
	case underWay(api.RestoreSettings):
		return RestoringSettings
	case j.Status == Prepared:
		return ReadingLogs
	default:
		return Preparing
	}
}
