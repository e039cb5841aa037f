package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

var wayBackQuestions = []question{
	{"", "Does RDS allow our slot and publication on green?", inquiry.slotAllowed},
	{"", "Does RDS keep them through the switchover?", inquiry.slotKept},
	{"", "Can old blue reach production, in the security group that the flight was given?", inquiry.path},
	{"", "How long does a revert take to move the names, and how long are writes stopped?", inquiry.revertTime},
}

// unreachable is in the finding for a failed test of the network path, which comes before any slot is made.
const unreachable = "cannot subscribe to blue"

func (q inquiry) following() bool {
	return q.Result.Outcome == api.Upgraded && q.Result.WayBack != nil && q.Result.WayBack.Kind == api.ByReplication
}

func (q inquiry) slotAllowed(context.Context) (string, error) {
	if _, switched := q.switched(); switched { // stepup does not switch over without them
		return "yes", nil
	}
	if _, found := q.finding(api.WayBackUnsupported, unreachable); found {
		return "", errUnseen
	}
	if summary, found := q.finding(api.WayBackUnsupported, "could not be prepared"); found {
		return "no: " + summary, nil
	}
	return "", errUnseen
}

func (q inquiry) slotKept(context.Context) (string, error) {
	if summary, found := q.finding(api.WayBackLost, "can no longer follow"); found {
		return "no: " + summary, nil
	}
	return q.yesIfFollowing()
}

func (q inquiry) path(context.Context) (string, error) {
	if summary, found := q.finding(api.WayBackUnsupported, unreachable); found {
		return "no: " + summary, nil
	}
	return q.yesIfFollowing()
}

// yesIfFollowing goes by old blue having caught up, which takes both the slot and the path.
func (q inquiry) yesIfFollowing() (string, error) {
	if q.following() {
		return "yes", nil
	}
	if summary, found := q.finding(api.WayBackLost, ""); found {
		return "", errors.New(summary)
	}
	return "", errUnseen
}

func (q inquiry) revertTime(context.Context) (string, error) {
	if q.Revert == nil || q.Revert.Outcome != api.Reverted {
		return "", errors.New("there was no whole revert")
	}
	steps := map[api.Action]api.Step{}
	for _, step := range q.Revert.Steps {
		steps[step.Action] = step
	}
	between := func(first, last api.Action) time.Duration { return steps[last].FinishedAt.Sub(steps[first].StartedAt) }
	return fmt.Sprintf("%s and %s, not counting DNS", about(between(api.SetAside, api.TakeName)), about(between(api.StopWrites, api.Open))), nil
}
