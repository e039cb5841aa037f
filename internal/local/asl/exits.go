package asl

import "errors"

// exits are the ways out of a state that does work: with its result, or through a catcher.
type exits struct {
	ResultPath path
	OutputPath path
	Catch      []catcher
	Next       string
}

func (e *exits) check() error {
	if e.ResultPath.inContext {
		return errors.New("a ResultPath cannot write to the context object")
	}
	for i, catcher := range e.Catch {
		if err := catcher.ErrorEquals.check(i == len(e.Catch)-1); err != nil {
			return err
		}
	}
	return nil
}

func (e *exits) successors() []string {
	names := []string{e.Next}
	for _, catcher := range e.Catch {
		names = append(names, catcher.Next)
	}
	return names
}

// leave takes the exit that fits the work's result or error.
func (e *exits) leave(r *run, input, result document, err error) (string, document, error) {
	if err == nil {
		output, ok := input.with(e.ResultPath.names, result)
		if !ok {
			return "", nil, failf(errorResultPath, "%s cannot be set in the input", e.ResultPath.source)
		}
		output, err := e.OutputPath.read(r, output)
		return e.Next, output, err
	}
	if f, ok := errors.AsType[*failure](err); ok {
		for _, catcher := range e.Catch {
			if catcher.ErrorEquals.match(f) {
				output, err := catcher.output(input, f)
				return catcher.Next, output, err
			}
		}
	}
	return "", nil, err
}
