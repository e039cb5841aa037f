package asl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
)

// maxIterations is how many iterations an inline Map runs at once, whatever it is asked for.
const maxIterations = 40

// A Scheduler is a Clock that must know what runs side by side, as a virtual one must to keep their times in order.
type Scheduler interface {
	// Together runs n copies of work, and returns when all have.
	Together(n int, work func())
}

func together(clock Clock, n int, work func()) {
	if scheduler, ok := clock.(Scheduler); ok {
		scheduler.Together(n, work)
		return
	}
	var running sync.WaitGroup
	for range n {
		running.Go(work)
	}
	running.Wait()
}

type inlineMap struct {
	ItemsPath      path
	MaxConcurrency int
	ItemProcessor  processor
	exits
}

type processor struct{ machine *Machine }

func (p *processor) UnmarshalJSON(raw []byte) error {
	var g graph
	err := decodeOnly(raw, &g, "Comment", "StartAt", "States") // without a ProcessorConfig, it is inline
	if err == nil {
		p.machine, err = g.parse()
	}
	return err
}

func (s *inlineMap) check() error {
	if s.ItemProcessor.machine == nil || s.MaxConcurrency < 0 {
		return errors.New("a Map needs an ItemProcessor, and a MaxConcurrency that is not negative")
	}
	return s.exits.check()
}

func (s *inlineMap) execute(r *run, input document) (string, document, error) {
	list, err := s.ItemsPath.read(r, input)
	if err != nil {
		return "", nil, err
	}
	var items []json.RawMessage
	if list[0] != '[' || json.Unmarshal(list, &items) != nil {
		return "", nil, failf(errorRuntime, "the items are not an array")
	}
	result, err := s.iterate(r, items)
	return s.leave(r, input, result, err)
}

// iterate starts the items in order, each as soon as there is room. The first that fails stops the rest.
func (s *inlineMap) iterate(r *run, items []json.RawMessage) (document, error) {
	if err := r.record(2); err != nil { // MapStateStarted, and how it ended
		return nil, err
	}
	ctx, stop := context.WithCancelCause(r.ctx)
	defer stop(nil)
	outputs := make([]json.RawMessage, len(items))
	var taken atomic.Int64
	together(r.Clock, min(len(items), cmp.Or(s.MaxConcurrency, maxIterations), maxIterations), func() {
		iteration := *r
		iteration.ctx = ctx
		for i := int(taken.Add(1)) - 1; i < len(items) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
			var output document
			err := r.record(2) // MapIterationStarted, and how it ended
			if err == nil {
				output, err = iteration.walk(s.ItemProcessor.machine, document(items[i]))
			}
			if outputs[i] = json.RawMessage(output); err != nil {
				stop(err)
			}
		}
	})
	if ctx.Err() != nil {
		return nil, cmp.Or(r.ctx.Err(), context.Cause(ctx))
	}
	result := encode(outputs)
	return result, checkSize(result)
}
