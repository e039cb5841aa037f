package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errAliases = errors.New("the YAML aliases expand to too much data; use fewer aliases inside anchors")

func parseYAML(source []byte) (*node, error) {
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

// A yamlConverter turns the library's tree into ours, expanding aliases within a budget.
type yamlConverter struct {
	aliasDepth int // how many aliases enclose the current value
	expanded   int // roughly how many bytes aliases have produced
}

func (c *yamlConverter) value(y *yaml.Node, depth int) (*node, error) {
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

func (c *yamlConverter) list(y *yaml.Node, depth int) (*node, error) {
	n := &node{kind: list}
	for _, child := range y.Content {
		item, err := c.value(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return n, nil
}

func (c *yamlConverter) object(y *yaml.Node, depth int) (*node, error) {
	n := &node{kind: object}
	seen := map[string]bool{}
	var merged []member
	for i := 0; i < len(y.Content); i += 2 {
		key := y.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("the key on line %d is not a plain name; write a name, or quote it", key.Line)
		}
		if seen[key.Value] {
			return nil, duplicateKey(key.Value, key.Line)
		}
		seen[key.Value] = true
		if err := c.charge(key); err != nil {
			return nil, err
		}
		value, err := c.value(y.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() != "!!merge" {
			n.members = append(n.members, member{key.Value, value})
		} else if merged, err = mergedMembers(value, key.Line); err != nil {
			return nil, err
		}
	}
	// A mapping's own keys win over merged ones, and earlier merged ones over later.
	for _, m := range merged {
		if !seen[m.name] {
			seen[m.name] = true
			n.members = append(n.members, m)
		}
	}
	return n, nil
}

// mergedMembers returns what a "<<" key brings in: one mapping, or a list of them.
func mergedMembers(value *node, line int) ([]member, error) {
	sources := []*node{value}
	if value.kind == list {
		sources = value.items
	}
	var members []member
	for _, source := range sources {
		if source.kind != object {
			return nil, fmt.Errorf("the << on line %d merges %s; give it a set of fields", line, source.describe())
		}
		members = append(members, source.members...)
	}
	return members, nil
}

func yamlScalar(y *yaml.Node) *node {
	switch y.ShortTag() {
	case "!!null":
		return &node{kind: null}
	case "!!bool":
		return &node{kind: boolean, written: y.Value, literal: strings.ToLower(y.Value)}
	case "!!int", "!!float":
		if literal, ok := numberLiteral(y); ok {
			return &node{kind: number, written: y.Value, literal: literal}
		}
	}
	return &node{kind: text, written: y.Value}
}

// numberLiteral spells a YAML number as JSON does. It declines .inf and .nan, which JSON lacks,
// and digits with a leading zero, which could be octal or decimal: those stay text.
func numberLiteral(y *yaml.Node) (string, bool) {
	if json.Valid([]byte(y.Value)) {
		return y.Value, true
	}
	if digits := strings.TrimLeft(y.Value, "+-"); strings.HasPrefix(digits, "0") && strings.Trim(digits, "0123456789_") == "" {
		return "", false
	}
	var value any
	if y.Decode(&value) != nil {
		return "", false
	}
	literal, err := json.Marshal(value)
	return string(literal), err == nil
}
