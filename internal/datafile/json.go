package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const jsonSpace = " \t\r\n"

func parseJSON(source []byte) (*node, error) {
	if err := checkJSONSyntax(source); err != nil {
		return nil, err
	}
	p := jsonParser{source: source, tokens: json.NewDecoder(bytes.NewReader(source))}
	p.tokens.UseNumber()
	return p.value(0)
}

// checkJSONSyntax is a pass of its own because only whole-value decoding reports exact offsets.
func checkJSONSyntax(source []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(source))
	err := decoder.Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if strings.Contains(syntax.Error(), "exceeded max depth") {
			return errTooDeep
		}
		offset := int(syntax.Offset) - 1
		return fmt.Errorf("the JSON is malformed at %s: %s", position(source, offset), explainJSON(source, offset, syntax))
	}
	if err != nil {
		end := len(bytes.TrimRight(source, jsonSpace))
		return fmt.Errorf("the JSON ends too early, at %s; close every quote, bracket and brace", position(source, end))
	}
	if rest := bytes.TrimLeft(source[decoder.InputOffset():], jsonSpace); len(rest) > 0 {
		return fmt.Errorf("more text follows the JSON document, at %s; remove it", position(source, len(source)-len(rest)))
	}
	return nil
}

// explainJSON gives the cause and the fix of the mistakes that people make most.
func explainJSON(source []byte, offset int, syntax *json.SyntaxError) string {
	found, _ := utf8.DecodeRune(source[offset:])
	before := bytes.TrimRight(source[:offset], jsonSpace)
	says := func(context string) bool { return strings.Contains(syntax.Error(), context) }

	var fix string
	switch {
	case says("in string literal"):
		fix = `close the quote, or write a line break as \n and a tab as \t`
	case says("escape"):
		fix = `write a backslash as \\`
	case strings.ContainsRune("}]", found) && bytes.HasSuffix(before, []byte(",")):
		fix = "remove the comma before it"
	case strings.ContainsRune("'‘’“”", found):
		fix = "use straight double quotes"
	case strings.ContainsRune("/#", found):
		fix = "remove the comment, or write the file as YAML"
	case says("beginning of object key"):
		fix = "put each field's name in double quotes"
	case says("after object key:value pair"), says("after array element"):
		fix = "put text and versions in double quotes, commas between values, and close every bracket"
	case says("after object key"):
		fix = "put a colon after the field's name"
	default:
		fix = "write a value there, in double quotes if it is text"
	}
	return fmt.Sprintf("unexpected %q; %s", found, fix)
}

func position(source []byte, offset int) string {
	start := bytes.LastIndexByte(source[:offset], '\n') + 1
	return fmt.Sprintf("line %d, column %d", lineAt(source, offset), utf8.RuneCount(source[start:offset])+1)
}

func lineAt(source []byte, offset int) int {
	return bytes.Count(source[:offset], []byte("\n")) + 1
}

// A jsonParser builds the tree of a document whose syntax is known to be sound.
type jsonParser struct {
	source []byte
	tokens *json.Decoder
	values int
}

func (p *jsonParser) value(depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if p.values++; p.values > maxValues {
		return nil, errTooMany
	}
	token, err := p.tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Delim:
		if token == '[' {
			return p.list(depth)
		}
		return p.object(depth)
	case string:
		return &node{kind: text, written: token}, nil
	case json.Number:
		return &node{kind: number, written: token.String(), literal: token.String()}, nil
	case bool:
		literal := strconv.FormatBool(token)
		return &node{kind: boolean, written: literal, literal: literal}, nil
	default:
		return &node{kind: null}, nil
	}
}

func (p *jsonParser) list(depth int) (*node, error) {
	n := &node{kind: list}
	for p.tokens.More() {
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	_, err := p.tokens.Token()
	return n, err
}

func (p *jsonParser) object(depth int) (*node, error) {
	n := &node{kind: object}
	seen := map[string]bool{}
	for p.tokens.More() {
		key, err := p.tokens.Token()
		if err != nil {
			return nil, err
		}
		name := key.(string)
		if seen[name] {
			return nil, duplicateKey(name, lineAt(p.source, int(p.tokens.InputOffset())))
		}
		seen[name] = true
		value, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.members = append(n.members, member{name, value})
	}
	_, err := p.tokens.Token()
	return n, err
}
