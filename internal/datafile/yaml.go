package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	errAliases  = errors.New("the YAML aliases expand to too much data; use fewer aliases inside anchors")
	leadingZero = regexp.MustCompile(`^[+-]?0[\d_]*$`)
)

func parseYAML(source []byte) (any, error) {
	if countSeparators(source) > maxValues {
		return nil, errTooMany
	}
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errEmpty
	} else if err != nil {
		return nil, explainYAML(err, source)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, fmt.Errorf("a second YAML document starts on line %d; keep one document in a file", second.Line)
	} else if !errors.Is(err, io.EOF) {
		return nil, explainYAML(err, source)
	}
	return new(yamlConverter).value(document.Content[0], 0)
}

// countSeparators estimates the number of values beforehand, because the YAML library builds its
// whole tree, at hundreds of bytes a value, before we see any of it.
func countSeparators(source []byte) int {
	count := func(separator string) int { return bytes.Count(source, []byte(separator)) }
	return max(count("\n"), count("\r"), count(","), count("- "), count("? "), count("["), count("{"))
}

func explainYAML(err error, source []byte) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	fix := "check the indentation, and quote text that holds a colon or starts with punctuation"
	switch {
	case strings.Contains(cause, "exceeded max depth"):
		return errTooDeep
	case bytes.Contains(source, []byte(":\u00a0")), bytes.Contains(source, []byte("\n\u00a0")):
		fix = "it holds no-break spaces, as text copied from a web page does: replace them with plain ones"
	case strings.Contains(cause, "tab character"), strings.Contains(cause, "cannot start any token"):
		fix = "indent with spaces, not tabs, and quote text that starts with punctuation"
	case strings.Contains(cause, "unknown anchor"):
		fix = "define the anchor first, or quote text that starts with *"
	case strings.Contains(cause, "control characters"):
		fix = "remove them"
	}
	return fmt.Errorf("the YAML is malformed (%s); %s", shorten(cause), fix)
}

// A yamlConverter turns the library's tree into plain values. The library's own decoding would lose a
// number's spelling, take quadratic time over a mapping's keys, and let aliases repeat a long text without limit.
type yamlConverter struct {
	aliasDepth int // how many aliases enclose the current value
	expanded   int // roughly how many bytes aliases have produced
}

func (c *yamlConverter) value(y *yaml.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if err := c.charge(y); err != nil {
		return nil, err
	}
	if y.Style&yaml.TaggedStyle != 0 && y.ShortTag() != "!!str" {
		return nil, fmt.Errorf("the YAML tag %s on line %d is not supported; remove it, or quote the value", quote(y.Tag), y.Line)
	}
	switch y.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		defer func() { c.aliasDepth-- }()
		return c.value(y.Alias, depth)
	case yaml.SequenceNode:
		return c.list(y, depth)
	case yaml.MappingNode:
		return c.object(y, depth)
	default:
		return yamlScalar(y), nil
	}
}

func (c *yamlConverter) charge(y *yaml.Node) error {
	if c.aliasDepth == 0 {
		return nil
	}
	if c.expanded += MaxSize/maxValues + len(y.Value); c.expanded > MaxSize {
		return errAliases
	}
	return nil
}

func (c *yamlConverter) list(y *yaml.Node, depth int) (_ any, err error) {
	list := make([]any, len(y.Content))
	for i, item := range y.Content {
		if list[i], err = c.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (c *yamlConverter) object(y *yaml.Node, depth int) (_ any, err error) {
	object := map[string]any{}
	var merge *yaml.Node
	for pair := range slices.Chunk(y.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("the key on line %d is not a plain name; write a name, or quote it", key.Line)
		}
		if _, seen := object[key.Value]; seen {
			return nil, duplicateKey(key.Value, key.Line)
		}
		if object[key.Value], err = c.value(pair[1], depth+1); err == nil {
			err = c.charge(key)
		}
		if err != nil {
			return nil, err
		}
		if key.ShortTag() == "!!merge" {
			merge = key
		}
	}
	if merge != nil {
		err = mergeInto(object, merge)
	}
	return object, err
}

// mergeInto replaces a "<<" key by its mapping, or its list of them. The object's own keys win, and then the earlier ones.
func mergeInto(object map[string]any, key *yaml.Node) error {
	sources, isList := object[key.Value].([]any)
	if !isList {
		sources = []any{object[key.Value]}
	}
	for _, source := range sources {
		fields, ok := source.(map[string]any)
		if !ok {
			return fmt.Errorf("the << on line %d merges %s; give it a set of fields", key.Line, describe(source))
		}
		for name, value := range fields {
			if _, own := object[name]; !own {
				object[name] = value
			}
		}
	}
	delete(object, key.Value)
	return nil
}

// yamlScalar leaves as text what JSON lacks (dates, .inf and .nan), and digits with a leading zero, which could be octal or decimal.
func yamlScalar(y *yaml.Node) any {
	var value any
	if y.Decode(&value) != nil {
		return y.Value
	}
	switch value.(type) {
	case nil, bool:
		return value
	case int, int64, uint64, float64:
		if json.Valid([]byte(y.Value)) {
			return number{y.Value, y.Value}
		}
		if literal, err := json.Marshal(value); err == nil && !leadingZero.MatchString(y.Value) {
			return number{y.Value, string(literal)}
		}
	}
	return y.Value
}
