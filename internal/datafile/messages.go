package datafile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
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

func unknownField(name string, names []string, at path) error {
	problem := "unknown field " + quote(name)
	if at != "" {
		problem += " in " + at.String()
	}
	if len(names) == 0 {
		return fmt.Errorf("%s; remove it", problem)
	}
	typed := strings.ToLower(shorten(name))
	distance := func(candidate string) int { return levenshtein.ComputeDistance(typed, strings.ToLower(candidate)) }
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	switch d := distance(nearest); {
	case d == 0:
		return fmt.Errorf("%s; letter case matters, so write %q", problem, nearest)
	case d <= len(nearest)/2:
		return fmt.Errorf("%s; did you mean %q?", problem, nearest)
	default:
		return fmt.Errorf("%s; remove it or use a known one (the nearest is %q, of %s)", problem, nearest, strings.Join(names, ", "))
	}
}

func duplicateKey(name string, line int) error {
	return fmt.Errorf("the key %s appears a second time on line %d; keep only one", quote(name), line)
}

func mismatch(value any, at path, want string) error {
	return fmt.Errorf("%s is %s; write %s", at, describe(value), want)
}

// notText refuses a value where a string belongs. Taking a number's spelling would work here, but
// any other tool that the document passes through may turn 15.10 into 15.1, a different version.
func notText(value any, at path) error {
	switch v := value.(type) {
	case number:
		return fmt.Errorf("%s is %s but must be text, because as a number 15.10 reads as 15.1; put it in quotes: %s", at, describe(v), quote(v.written))
	case bool:
		return fmt.Errorf(`%s is %t but must be text; put it in quotes: "%[2]t"`, at, v)
	default:
		return mismatch(value, at, "one piece of text")
	}
}

func describe(value any) string {
	switch v := value.(type) {
	case nil:
		return "empty"
	case bool:
		return strconv.FormatBool(v)
	case number:
		return "the number " + shorten(v.written)
	case string:
		return "the text " + quote(v)
	case []any:
		return "a list"
	default:
		return "a set of fields"
	}
}

// quote makes a user's text safe to print: short, on one line and without control characters.
func quote(s string) string { return strconv.Quote(shorten(s)) }

func shorten(s string) string {
	if short := fmt.Sprintf("%.80s", s); short != s {
		return short + "…"
	}
	return s
}
