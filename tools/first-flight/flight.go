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
)

const (
	lookEvery = 5 * time.Second
	// patience bounds the flight, and then again the cleanup.
	patience = 3 * time.Hour
)

// A stack runs executions of the upgrade workflow.
type stack interface {
	Start(ctx context.Context, name string, input []byte) error
	Running(ctx context.Context, name string) (bool, error)
	Follow(ctx context.Context, name string, show func(state []byte)) (store.Run, error)
	Cancel(ctx context.Context, name, by string) error
}

type flight struct {
	rds   *rds.Client
	stack stack
	// name is the cluster's and the execution's.
	name                string
	caller, subnetGroup string

	in   io.Reader
	out  io.Writer
	keep func(record []byte) error
}

// A record is what a flight saw, as far as it came.
type record struct {
	Route    route       `json:"route"`
	Facts    []fact      `json:"facts"`
	Timeline []sighting  `json:"timeline"`
	Result   *api.Result `json:"result,omitempty"`
}

var errDeclined = errors.New("nothing was created")

func (f *flight) say(format string, args ...any) { fmt.Fprintf(f.out, format+"\n", args...) }

func (f *flight) fly(ctx context.Context) error {
	route, err := f.chooseRoute(ctx)
	if err != nil {
		return err
	}
	if !f.agreed(ctx, route) {
		return errDeclined
	}

	r := record{Route: route}
	flying, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = f.create(flying, route); err == nil {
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
  2. upgrade it to %s with the deployed stack, which notifies its subscribers
  3. delete the cluster, its instance and its snapshots, also if you interrupt

Expect one to two hours and less than US$1: the instance is about US$0.08 an hour in us-east-1.
That is an estimate, and prices differ by region. A stack that requires gates refuses the upgrade.

Type yes to go ahead: `, f.caller, f.rds.Options().Region, f.name, r.From, r.Class, r.To)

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

func (f *flight) upgrade(ctx context.Context, r *record) error {
	request, err := json.Marshal(api.Request{Database: f.name, TargetVersion: r.Route.To, AllowMajor: true})
	if err != nil {
		return err
	}
	f.say("Upgrading to %s. For detail: stepup watch %s", r.Route.To, f.name)
	if err = f.stack.Start(ctx, f.name, request); err == nil {
		err = f.watch(ctx, r)
	}
	if err != nil {
		f.halt(context.WithoutCancel(ctx))
		return err
	}
	closed, err := f.stack.Follow(ctx, f.name, func([]byte) {})
	if err != nil {
		return err
	}
	result := handlers.ResultOf(closed)
	r.Result = &result
	r.Facts = f.facts(ctx, r)
	for _, fact := range r.Facts {
		f.say("%s\n    %s", fact.Question, fact.Answer)
	}
	if f.say("%s: %s", result.Outcome, result.Summary); result.Outcome != api.Upgraded {
		return fmt.Errorf("the upgrade ended %s", result.Outcome)
	}
	return nil
}

// halt ends the execution, which could otherwise take a snapshot after the cleanup.
func (f *flight) halt(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f.say("Cancelling the execution. An upgrade that RDS has begun must end first.")
	err := f.stack.Cancel(ctx, f.name, f.caller)
	if err == nil {
		err = until(ctx, func() (bool, error) {
			running, err := f.stack.Running(ctx, f.name)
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
