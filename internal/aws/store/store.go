package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

// The kinds of item. Each is a partition of the deployed table, which policies go by.
const (
	kindLock     = "lock"
	kindRun      = "run"
	kindHistory  = "history"
	kindCancel   = "cancel"
	kindApproval = "approval"
	kindDecision = "decision"
)

const (
	// formatVersion is the version of the stored documents.
	formatVersion = 1
	// retention is how long after its last write an item may be deleted.
	retention = 400 * 24 * time.Hour
)

// ErrUnavailable marks every failure to read or write the table.
var ErrUnavailable = errors.New("the store is unavailable")

// ErrUnreadable marks an item that is damaged, or that this release cannot decode. Waiting does not cure it.
var ErrUnreadable = errors.New("cannot read the stored")

// A Store is a table with stepup's rules for it.
type Store struct {
	Table Table
	Now   func() time.Time
	// Running reports whether an execution is still running. It may be nil, or fail: then only time frees a lock.
	Running func(ctx context.Context, executionID string) (bool, error)
}

type document[T any] struct {
	FormatVersion int `json:"formatVersion"`
	Value         T   `json:"value"`
}

func decode[T any](item Item) (T, error) {
	var d document[T]
	if item.Revision == "" {
		return d.Value, nil
	}
	err := json.Unmarshal(item.Data, &d)
	if d.FormatVersion > formatVersion {
		err = errors.New("a later release wrote it: update stepup")
	}
	if err != nil {
		return d.Value, fmt.Errorf("%w %s %s: %w", ErrUnreadable, item.Kind, item.Name, err)
	}
	return d.Value, nil
}

// get returns the zero value, and no revision, if there is no such item.
func get[T any](ctx context.Context, s *Store, key Key) (value T, revision string, err error) {
	item, err := s.Table.Get(ctx, key)
	if err != nil {
		return value, "", unavailable(err)
	}
	value, err = decode[T](item)
	return value, item.Revision, err
}

// put writes a value; if was is given, only over that revision.
func put[T any](ctx context.Context, s *Store, key Key, value T, was *string) error {
	data, err := json.Marshal(document[T]{formatVersion, value})
	if err != nil {
		return err
	}
	item := Item{Key: key, Data: data, Revision: rand.Text(), Expires: s.Now().Add(retention)}
	if was != nil {
		return unavailable(s.Table.Swap(ctx, item, *was))
	}
	return unavailable(s.Table.Put(ctx, item))
}

// each visits the values of a kind until visit returns false. It passes over those that cannot be
// read, and then returns ErrUnreadable.
func each[T any](ctx context.Context, s *Store, kind string, visit func(T) bool) error {
	var undecoded error
	err := s.Table.Each(ctx, kind, func(item Item) bool {
		value, err := decode[T](item)
		undecoded = errors.Join(undecoded, err)
		return err != nil || visit(value)
	})
	return errors.Join(unavailable(err), undecoded)
}

func unavailable(err error) error {
	if err == nil || errors.Is(err, ErrConflict) || errors.Is(err, ErrUnreadable) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// A Run is an execution as last recorded: its state while it goes, and its result once it has ended.
type Run struct {
	State  *run.State  `json:"state,omitempty"`
	Result *api.Result `json:"result,omitempty"`
}

// ErrEnded says that a run has been reported already. Stopping an execution does not stop its function.
var ErrEnded = errors.New("the run has ended")

// SaveState records where a run stands, for those who watch it and for judging it if it is aborted.
func (s *Store) SaveState(ctx context.Context, state *run.State) error {
	key := Key{kindRun, state.Execution.Name}
	for {
		run, revision, err := get[Run](ctx, s, key)
		if err != nil {
			return err
		}
		// Only an execution that has been redriven goes on after its result.
		if run.Result != nil && !s.stillHeld(ctx, Lease{Owner: state.Execution}) {
			return ErrEnded
		}
		if err := put(ctx, s, key, Run{State: state}, &revision); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// SaveResult records how a run ended, and lists it in the history.
func (s *Store) SaveResult(ctx context.Context, result api.Result) error {
	return errors.Join(put(ctx, s, Key{kindRun, result.Execution}, Run{Result: &result}, nil), s.list(ctx, result))
}

func (s *Store) list(ctx context.Context, result api.Result) error {
	return put(ctx, s, Key{kindHistory, result.StartedAt.UTC().Format(time.RFC3339) + " " + result.Execution}, result.Brief(), nil)
}

// Run returns the record of an execution, by name. Both its fields are nil if there is none.
func (s *Store) Run(ctx context.Context, name string) (Run, error) {
	run, _, err := get[Run](ctx, s, Key{kindRun, name})
	return run, err
}

// History visits the runs that have ended, the last started first, until visit returns false.
func (s *Store) History(ctx context.Context, visit func(api.Brief) bool) error {
	return each(ctx, s, kindHistory, visit)
}

// Cancel asks a run to stop at its next safe point.
func (s *Store) Cancel(ctx context.Context, name, by string) error {
	return put(ctx, s, Key{kindCancel, name}, by, nil)
}

// CancelledBy returns who has asked a run to stop; nothing if nobody has.
func (s *Store) CancelledBy(ctx context.Context, name string) (string, error) {
	by, _, err := get[string](ctx, s, Key{kindCancel, name})
	return by, err
}

// An Approval is a run's open request for one.
type Approval struct {
	// Token resumes the execution. It is a secret, so it is kept apart from the run's state.
	Token   string     `json:"token"`
	Plan    api.Result `json:"plan"`
	Expires time.Time  `json:"expires"`
}

// AskApproval records a run's request for approval.
func (s *Store) AskApproval(ctx context.Context, name string, approval Approval) error {
	return put(ctx, s, Key{kindApproval, name}, approval, nil)
}

// Approval returns a run's request for approval, and whether it has made one.
func (s *Store) Approval(ctx context.Context, name string) (Approval, bool, error) {
	approval, revision, err := get[Approval](ctx, s, Key{kindApproval, name})
	return approval, revision != "", err
}

// Decide answers a local run's token, as SendTaskSuccess does a deployed one's. Only the first
// answer counts: a second gets ErrConflict.
func (s *Store) Decide(ctx context.Context, token string, decision api.Decision) error {
	return put(ctx, s, Key{kindDecision, token}, decision, new(""))
}

// Decision returns the answer to a local run's token, and whether there is one.
func (s *Store) Decision(ctx context.Context, token string) (api.Decision, bool, error) {
	decision, revision, err := get[api.Decision](ctx, s, Key{kindDecision, token})
	return decision, revision != "", err
}
