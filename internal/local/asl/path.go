package asl

import (
	"fmt"
	"regexp"
	"strings"
)

// A path is a JSONPath made only of field names. The zero path is $, the whole input.
type path struct {
	source    string
	names     []string
	inContext bool // it starts at the context object, $$
}

var pathSyntax = regexp.MustCompile(`^(\$(\.[\w-]+)*|\$\$\.Task\.Token|\$\$\.State\.(RetryCount|EnteredTime)|\$\$\.Execution\.(Id|Name|StartTime|Input(\.[\w-]+)*))$`)

func (p *path) UnmarshalText(text []byte) error {
	if !pathSyntax.Match(text) {
		return fmt.Errorf("the path %q is not implemented: only $.a.b, $$.Task.Token, $$.State.RetryCount and EnteredTime, and $$.Execution.Id, Name, StartTime and Input are", text)
	}
	parts := strings.Split(string(text), ".")
	*p = path{source: string(text), names: parts[1:], inContext: parts[0] == "$$"}
	return nil
}

// given reports whether the definition had the field at all.
func (p *path) given() bool { return p.source != "" }

func (p *path) read(r *run, input document) (document, error) {
	if p.inContext {
		input = r.contextObject()
	}
	for _, name := range p.names {
		var ok bool
		if input, ok = input.field(name); !ok {
			return nil, failf(errorRuntime, "the path %s matches nothing", p.source)
		}
	}
	return input, nil
}
