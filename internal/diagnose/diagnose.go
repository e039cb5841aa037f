// Package diagnose explains a failed upgrade from RDS's events and the engines' logs.
//
// It works in three stages. A parser for each format reads the structure of a log and reports
// what failed, whether or not anyone has seen that failure before. The table of causes then adds
// a code and a fix to what it knows. Last, the observations of all sources are weighed and merged
// into one finding for each cause.
package diagnose

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// The reasons for which ReadLog declines a file.
var (
	ErrEmpty        = errors.New("the file is empty")
	ErrBinary       = errors.New("the file is not text; if it is compressed, unpack it first")
	ErrUnrecognised = errors.New("the file is not a PostgreSQL or MySQL upgrade log, nor a list of RDS events")
)

// Declined reports whether an error of ReadLog says that the file is no log, rather than that reading it failed.
func Declined(err error) bool {
	return errors.Is(err, ErrEmpty) || errors.Is(err, ErrBinary) || errors.Is(err, ErrUnrecognised)
}

// A Diagnosis gathers the logs and events of one upgrade attempt, in any order.
// The zero value is ready to use. It is not safe for concurrent use.
type Diagnosis struct {
	observations []observation
	lists        []objectList
	// completed is set by a log that ran to a successful end, unfinished by one that just stops.
	completed, unfinished bool
}

// ReadLog streams one file in bounded memory and recognises its format by its content. The name
// becomes the findings' Source, and settles only what the content cannot. Errors begin with the
// name, and what was read before an error still counts.
func (d *Diagnosis) ReadLog(name string, r io.Reader) error {
	s := newScanner(name)
	err := readLines(r, s)
	if recognised := s.finish(d); err == nil && !recognised {
		err = ErrUnrecognised
	}
	if err != nil {
		return fmt.Errorf("%s: %w", printable(name), err)
	}
	return nil
}

// Failed reports whether anything read so far shows a failed attempt.
func (d *Diagnosis) Failed() bool {
	return slices.ContainsFunc(d.weigh(), func(o observation) bool { return o.severity == api.Blocker })
}

// Findings returns one finding for each cause, gravest first. It may be called at any time.
func (d *Diagnosis) Findings() api.Findings {
	return render(merge(d.weigh()))
}

// IsUpgradeLog reports whether a file that DescribeDBLogFiles lists is written by an upgrade or
// its prechecks, and so is worth downloading.
func IsUpgradeLog(fileName string) bool {
	name := baseName(fileName)
	switch {
	case strings.Contains(name, ".custom"): // pg_dump's binary archive
		return false
	case containsAny(name, "upgrade", "prepatch", "precheck"):
		return true
	default:
		// Only pg_upgrade leaves such files among the logs, and each release may add one.
		return listName(name) != ""
	}
}

// IsServerLog reports whether a file that DescribeDBLogFiles lists is MySQL's error log. It is
// written at all times, so it is worth reading only after a failure that nothing else explains.
func IsServerLog(fileName string) bool {
	return strings.HasPrefix(baseName(fileName), "mysql-error")
}

func baseName(name string) string {
	return strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/")))
}
