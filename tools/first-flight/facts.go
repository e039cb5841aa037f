package main

import (
	"context"
	"errors"
	"time"

	client "github.com/stepup-rds/stepup/internal/aws/rds"
)

// A fact is what RDS did about something that its documentation leaves open.
type fact struct {
	// Setting is the field of a scenario that stands for it in the simulator, if there is one.
	Setting  string `json:"setting,omitempty"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// An inquiry answers questions from a flight's record, and by asking RDS.
type inquiry struct {
	*flight
	*record
}

type question struct {
	setting, text string
	answer        func(inquiry, context.Context) (string, error)
}

var errUnseen = errors.New("the upgrade did not come that far")

func (f *flight) facts(ctx context.Context, r *record) []fact {
	facts := make([]fact, len(f.kind.questions))
	for i, q := range f.kind.questions {
		answer, err := q.answer(inquiry{f, r}, ctx)
		if err != nil {
			answer = "not seen: " + client.Explain(err)
		}
		facts[i] = fact{q.setting, q.text, answer}
	}
	return facts
}

func about(d time.Duration) string { return "about " + d.Round(lookEvery).String() }

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
