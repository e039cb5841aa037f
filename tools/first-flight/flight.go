package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/api"
	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/inspect"
)

const (
	lookEvery = 5 * time.Second
	// patience bounds the flight, and then again the cleanup.
	patience = 6 * time.Hour
)

// A stack runs executions of the upgrade workflow.
type stack interface {
	Start(ctx context.Context, name string, input []byte) error
	Running(ctx context.Context, name string) (bool, error)
	Follow(ctx context.Context, name string, show func(state []byte)) (store.Run, error)
	Cancel(ctx context.Context, name, by string) error
}

type flight struct {
	rds     *rds.Client
	product *client.Client
	stack   stack
	kind    *kind
	// name is the cluster's and the execution's.
	name                                       string
	caller, subnetGroup, securityGroup, secret string

	logins   func(ctx context.Context, secretARN string) (inspect.Login, error)
	addTable func(ctx context.Context, address string, login inspect.Login) error
	// greens holds the resource IDs of the clusters that the flight's deployments made, since they may lack its tag.
	greens []string

	in   io.Reader
	out  io.Writer
	keep func(record []byte) error
}

// A record is what a flight saw, as far as it came.
type record struct {
	Flight      string       `json:"flight"`
	Route       route        `json:"route"`
	Facts       []fact       `json:"facts"`
	NotAnswered []unanswered `json:"notAnswered"`
	Timeline    []sighting   `json:"timeline,omitempty"`
	Views       []view       `json:"views,omitempty"`
	Result      *api.Result  `json:"result,omitempty"`
	Revert      *api.Result  `json:"revert,omitempty"`
	Rename      *renameTrial `json:"rename,omitempty"`
}

var errDeclined = errors.New("nothing was created")

func (f *flight) say(format string, args ...any) { fmt.Fprintf(f.out, format+"\n", args...) }

func (f *flight) fly(ctx context.Context) error {
	route, err := f.chooseRoute(ctx)
	if err != nil {
		return err
	}
	login, err := f.masterLogin(ctx, route)
	if err != nil {
		return err
	}
	if !f.agreed(ctx, route) {
		return errDeclined
	}

	r := record{Flight: f.kind.name, Route: route, NotAnswered: f.kind.unanswered}
	flying, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = f.create(flying, route, login); err == nil {
		err = f.upgrade(flying, &r)
	}
	saved, unsaved := json.MarshalIndent(r, "", "  ")
	if unsaved == nil {
		unsaved = f.keep(append(saved, '\n'))
	}
	return errors.Join(err, unsaved, f.remove(context.WithoutCancel(ctx)))
}

func (f *flight) agreed(ctx context.Context, r route) bool {
	fmt.Fprintf(f.out, `As %s, in %s, this will:
  1. create the empty, private cluster %s: Aurora PostgreSQL %s, with one %s
  2. %s
  3. delete every cluster, instance, deployment, snapshot and group that came of it, also if you interrupt

The upgrade is to %s, by the deployed stack, which notifies its subscribers.
Expect %s: each is about US$0.08 an hour in us-east-1.
That is an estimate, and prices differ by region. A stack that requires gates refuses the upgrade.

Type yes to go ahead: `, f.caller, f.rds.Options().Region, f.name, r.From, r.Class, f.kind.does, r.To, f.kind.costs)

	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(f.in).ReadString('\n') // without an answer, it is not a yes
		answered <- line
	}()
	select {
	case line := <-answered:
		return strings.EqualFold(strings.TrimSpace(line), "yes")
	case <-ctx.Done():
		return false
	}
}

func (f *flight) upgrade(ctx context.Context, r *record) (err error) {
	if r.Result, err = f.execute(ctx, f.name, f.request(r.Route), r); err != nil {
		return err
	}
	if r.Result.Outcome != f.kind.succeeds {
		err = fmt.Errorf("the upgrade ended %s", r.Result.Outcome)
	} else if f.kind == wayBack {
		revert := api.Request{Database: f.name, WayBackOptions: api.WayBackOptions{Revert: true}}
		if r.Revert, err = f.execute(ctx, f.name+"-revert", revert, r); err == nil && r.Revert.Outcome != api.Reverted {
			err = fmt.Errorf("the revert ended %s", r.Revert.Outcome)
		}
	}
	r.Facts = f.facts(ctx, r)
	for _, fact := range r.Facts {
		f.say("%s\n    %s", fact.Question, fact.Answer)
	}
	return errors.Join(err, ctx.Err())
}

func (f *flight) execute(ctx context.Context, execution string, request api.Request, r *record) (*api.Result, error) {
	input, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	f.say("Starting the execution. For detail: stepup watch %s", execution)
	if err = f.stack.Start(ctx, execution, input); err == nil {
		err = f.watch(ctx, execution, r)
	}
	if err != nil {
		f.halt(context.WithoutCancel(ctx), execution)
		return nil, err
	}
	closed, err := f.stack.Follow(ctx, execution, func([]byte) {})
	if err != nil {
		return nil, err
	}
	result := handlers.ResultOf(closed)
	f.say("%s: %s", result.Outcome, result.Summary)
	return &result, nil
}

// halt ends the execution, which could otherwise take a snapshot after the cleanup.
func (f *flight) halt(ctx context.Context, execution string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f.say("Cancelling the execution. An upgrade that RDS has begun must end first.")
	err := f.stack.Cancel(ctx, execution, f.caller)
	if err == nil {
		err = until(ctx, func() (bool, error) {
			running, err := f.stack.Running(ctx, execution)
			return !running, err
		})
	}
	if err != nil {
		f.say("Could not see it end: %s", client.Explain(err))
	}
}

// until repeats a look until it is done, or fails in a way that will not pass.
func until(ctx context.Context, look func() (done bool, err error)) error {
	for {
		if done, err := look(); err == nil && done || err != nil && !client.Classify(err).Transient() {
			return err
		}
		if err := sfn.Pause(ctx, lookEvery); err != nil {
			return err
		}
	}
}
