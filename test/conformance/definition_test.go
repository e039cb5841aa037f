//go:build external

package conformance

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A machine is what these tests need to know of a definition.
type machine struct{ States map[string]state }

type state struct {
	Parameters    struct{ FunctionName string }
	Retry, Catch  []rule
	ItemProcessor machine
}

type rule struct{ ErrorEquals []string }

var placeholder = regexp.MustCompile(`\$\{(\w+)\}`)

// resolve names each function of a definition after its placeholder.
func resolve(definition string) string {
	return placeholder.ReplaceAllString(strings.ReplaceAll(definition, "${Partition}", "aws"), "$1")
}

// tasks returns the states of every shipped definition that invoke a function, by its folder's name without hyphens.
func tasks(t *testing.T) map[string][]state {
	var pending []state
	for _, path := range glob(t, filepath.Join(root, "statemachine", "*.asl.json")) {
		pending = append(pending, state{ItemProcessor: decode[machine](t, []byte(resolve(string(read(t, path)))))})
	}
	found := map[string][]state{}
	for len(pending) > 0 {
		s := pending[0]
		pending = slices.AppendSeq(pending[1:], maps.Values(s.ItemProcessor.States))
		if function := strings.ToLower(s.Parameters.FunctionName); function != "" {
			found[function] = append(found[function], s)
		}
	}
	return found
}

func mentions(rules []rule, name string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return slices.Contains(r.ErrorEquals, name) })
}
