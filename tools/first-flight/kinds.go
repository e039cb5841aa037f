package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
)

// A kind is one of the flights that a person can choose.
type kind struct {
	name string
	// does and costs are said before the question.
	does, costs string
	// request lacks the database, the target and the secret.
	request    api.Request
	succeeds   api.Outcome
	questions  []question
	unanswered []unanswered
}

var (
	inPlace = &kind{
		name: "in-place", does: "upgrade it in place", costs: "one to two hours and less than US$1, for one instance",
		succeeds: api.Upgraded, questions: inPlaceQuestions, unanswered: beyondInPlace,
	}
	onACopy = &kind{
		name: "rehearsal", does: "rehearse its upgrade on a clone (features.rehearsal)", costs: "one to two hours and less than US$1, for two instances",
		request:  api.Request{RehearsalOptions: api.RehearsalOptions{Rehearse: api.Only}},
		succeeds: api.Planned, questions: rehearsalQuestions, unanswered: beyondRehearsal,
	}
	blueGreen = &kind{
		name: "blue-green", costs: "two to four hours and less than US$2, for up to three instances",
		does:     "upgrade it by blue/green (features.blueGreen), rename its instance, and build a second green",
		request:  api.Request{Strategy: api.BlueGreen},
		succeeds: api.Upgraded, questions: slices.Concat(greenQuestions, []question{renameTime, renameApplies, unnamedGroup}), unanswered: beyondBlueGreen,
	}
	wayBack = &kind{
		name: "way-back", costs: "two to four hours and less than US$2, for two instances",
		does: "give it the secret's login, create one table from this machine, upgrade it by blue/green with a way back\n" +
			"     (features.blueGreen and features.sql), revert that, and rename its instance",
		request:  api.Request{Strategy: api.BlueGreen, WayBackOptions: api.WayBackOptions{WayBack: new(datafile.Duration(patience))}},
		succeeds: api.Upgraded, questions: slices.Concat(greenQuestions, wayBackQuestions, []question{renameTime, renameApplies}),
		unanswered: slices.Concat(beyondBlueGreen, beyondWayBack),
	}
	kinds = []*kind{inPlace, onACopy, blueGreen, wayBack}
)

func kindNames() string {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return strings.Join(names, ", ")
}

func chooseKind(name, secret string) (*kind, error) {
	i := slices.IndexFunc(kinds, func(k *kind) bool { return k.name == name })
	switch {
	case i < 0:
		return nil, fmt.Errorf("there is no flight %q: choose one of %s", name, kindNames())
	case kinds[i] == wayBack && secret == "":
		return nil, errors.New(`way-back needs -secret-arn: create a secret with a new "username" and "password", list it in features.sql.secretArns, and deploy`)
	case kinds[i] != wayBack && secret != "":
		return nil, errors.New("only the way-back flight uses -secret-arn: add -flight=way-back, or leave it out")
	}
	return kinds[i], nil
}

func (f *flight) request(r route) api.Request {
	request := f.kind.request
	request.Database, request.TargetVersion, request.AllowMajor = f.name, r.To, true
	if f.secret != "" {
		request.SQL = &api.SQL{SecretARN: f.secret, SharedLogin: true}
	}
	return request
}
