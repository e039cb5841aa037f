package checksum

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// CatchUpTime is how long a Pair waits for old blue to catch up.
const CatchUpTime = 30 * time.Second

// ErrBehind is in a Pair's error for an old blue that does not catch up.
var ErrBehind = errors.New("old blue does not catch up")

const clearAndRevert = "Clear that cause, and revert again. "

// Behind returns the blocker for an old blue that has not caught up.
func Behind(trouble, oldBlue string) api.Findings {
	return WouldLose("Old blue does not have production's latest writes: "+trouble+".", clearAndRevert, oldBlue)
}

// CompareSlice takes the comparison on from a task's cursor, while production takes writes.
func CompareSlice(ctx context.Context, pair Pair, task sqltask.Task, answer *sqltask.Answer) error {
	cursor, err := cursorOf(task)
	if err != nil {
		return err
	}
	done, err := cursor.Compare(ctx, pair)
	if errors.Is(err, ErrBehind) {
		answer.Findings = WouldLose("The data cannot be compared: "+err.Error()+".", clearAndRevert, task.Blue.ID)
		return nil
	} else if err != nil {
		return err
	}
	if answer.Again = !done; done {
		answer.Findings = cursor.Findings()
	}
	answer.Cursor, err = json.Marshal(cursor)
	return err
}

// CompareRest compares what the slices have left, once production has stopped and old blue has caught up.
func CompareRest(ctx context.Context, pair Pair, task sqltask.Task, answer *sqltask.Answer) error {
	cursor, err := cursorOf(task)
	if err == nil {
		err = cursor.Finish(ctx, pair)
	}
	answer.Findings.Add(cursor.Findings()...)
	return err
}

func cursorOf(task sqltask.Task) (cursor Cursor, err error) {
	if task.Cursor != nil {
		err = json.Unmarshal(task.Cursor, &cursor)
	}
	return cursor, err
}
