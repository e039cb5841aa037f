package datafile

import (
	"fmt"
	"regexp"
)

// A path tells the reader where a value is, as in databases[0].engine. The top is "".
type path string

var plainName = regexp.MustCompile(`^[\w-]{1,80}$`)

func (p path) field(name string) path {
	switch {
	case !plainName.MatchString(name):
		return p + path("["+quote(name)+"]")
	case p == "":
		return path(name)
	default:
		return p + "." + path(name)
	}
}

func (p path) item(index int) path { return p + path(fmt.Sprintf("[%d]", index)) }

func (p path) String() string {
	if p == "" {
		return "the input"
	}
	return string(p)
}
