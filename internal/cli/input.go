package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/stepup-rds/stepup/internal/datafile"
)

var errInterrupted = errors.New("interrupted")

// open opens a file that the user has named, or standard input for "-".
func (a *app) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return a.stdin(), nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: give a file", path)
	}
	file, err := os.Open(path)
	if problem, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("cannot open %s: %w", path, problem.Err)
	}
	return file, err
}

// stdin returns standard input as a reader that Ctrl-C ends, which it does not do to a blocked read.
func (a *app) stdin() io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, a.in)
		writer.CloseWithError(err)
	}()
	go func() {
		<-a.interrupted
		writer.CloseWithError(errInterrupted)
	}()
	return reader
}

// readFile reads a document that a user has written.
func (a *app) readFile(path string) ([]byte, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := datafile.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOf(path), err)
	}
	return data, nil
}

func nameOf(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
