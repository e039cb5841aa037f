package asl

import (
	"errors"
	"strconv"
	"time"
	"unicode/utf8"
)

// This file holds the states that only pass data on, pass time or end the execution.

type pass struct {
	Parameters *template
	OutputPath path
	Next       string
}

func (s *pass) successors() []string { return []string{s.Next} }

func (s *pass) execute(r *run, input document) (next string, output document, err error) {
	if s.Parameters != nil {
		if input, err = s.Parameters.fill(r, input); err != nil {
			return "", nil, err
		}
	}
	output, err = s.OutputPath.read(r, input)
	return s.Next, output, err
}

type wait struct {
	SecondsPath path
	Next        string
}

const maxWaitSeconds = 99_999_999

func (s *wait) successors() []string { return []string{s.Next} }

func (s *wait) check() error {
	if !s.SecondsPath.given() {
		return errors.New("a Wait needs a SecondsPath")
	}
	return nil
}

func (s *wait) execute(r *run, input document) (string, document, error) {
	d, err := s.SecondsPath.seconds(r, input, 0)
	if err != nil {
		return "", nil, err
	}
	return s.Next, input, r.Clock.Sleep(r.ctx, d)
}

// seconds reads a length of time.
func (p *path) seconds(r *run, input document, least int) (time.Duration, error) {
	value, err := p.read(r, input)
	if err != nil {
		return 0, err
	}
	seconds, err := strconv.Atoi(string(value))
	if err != nil || seconds < least || seconds > maxWaitSeconds {
		return 0, failf(errorRuntime, "%s is not a whole number of seconds from %d to %d", p.source, least, maxWaitSeconds)
	}
	return time.Duration(seconds) * time.Second, nil
}

type succeed struct {
	OutputPath path
}

func (*succeed) successors() []string { return nil }

func (s *succeed) execute(r *run, input document) (string, document, error) {
	output, err := s.OutputPath.read(r, input)
	return "", output, err
}

type fail struct {
	Error, Cause         string
	ErrorPath, CausePath path
}

func (*fail) successors() []string { return nil }

func (s *fail) check() error {
	if s.Error != "" && s.ErrorPath.given() || s.Cause != "" && s.CausePath.given() {
		return errors.New("a Fail takes Error or ErrorPath, and Cause or CausePath, but not both")
	}
	return nil
}

func (s *fail) execute(r *run, input document) (string, document, error) {
	name, err := failText(r, input, s.Error, &s.ErrorPath, maxErrorRunes)
	if err != nil {
		return "", nil, err
	}
	cause, err := failText(r, input, s.Cause, &s.CausePath, maxCauseRunes)
	if err != nil {
		return "", nil, err
	}
	return "", nil, &failure{name: name, cause: cause}
}

// failText resolves a Fail's error or cause. Whether AWS cuts or rejects one that is too long is
// not known, so it is rejected: a workflow that passes here works either way.
func failText(r *run, input document, text string, from *path, limit int) (string, error) {
	if from.given() {
		value, err := from.read(r, input)
		if err != nil {
			return "", err
		}
		var ok bool
		if text, ok = value.text(); !ok {
			return "", failf(errorRuntime, "%s is not a string", from.source)
		}
	}
	if length := utf8.RuneCountInString(text); length > limit {
		return "", failf(errorRuntime, "an error or cause of %d characters exceeds its limit of %d", length, limit)
	}
	return text, nil
}
