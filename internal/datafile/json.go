package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const jsonSpace = " \t\r\n"

func parseJSON(source []byte) (any, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(source, new(json.RawMessage))); ok {
		return nil, explainJSON(source, syntax)
	}
	p := jsonParser{source: source, tokens: json.NewDecoder(bytes.NewReader(source))}
	p.tokens.UseNumber()
	return p.value(0)
}

// explainJSON gives the cause and the fix of the mistakes that people make most.
func explainJSON(source []byte, syntax *json.SyntaxError) error {
	offset := int(syntax.Offset) - 1
	found, _ := utf8.DecodeRune(source[offset:])
	before := bytes.TrimRight(source[:offset], jsonSpace)
	says := func(context string) bool { return strings.Contains(syntax.Error(), context) }

	var fix string
	switch {
	case says("exceeded max depth"):
		return errTooDeep
	case says("unexpected end"):
		return fmt.Errorf("the JSON ends too early, at %s; close every quote, bracket and brace", position(source, len(bytes.TrimRight(source, jsonSpace))))
	case says("after top-level value"):
		return fmt.Errorf("more text follows the JSON document, at %s; remove it", position(source, offset))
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
	return fmt.Errorf("the JSON is malformed at %s: unexpected %q; %s", position(source, offset), found, fix)
}

func position(source []byte, offset int) string {
	start := bytes.LastIndexByte(source[:offset], '\n') + 1
	return fmt.Sprintf("line %d, column %d", lineAt(source, offset), utf8.RuneCount(source[start:offset])+1)
}

func lineAt(source []byte, offset int) int {
	return bytes.Count(source[:offset], []byte("\n")) + 1
}

// A jsonParser reads a document whose syntax is sound. json.Unmarshal would let a duplicate key pass.
type jsonParser struct {
	source []byte
	tokens *json.Decoder
	values int
}

func (p *jsonParser) value(depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if p.values++; p.values > maxValues {
		return nil, errTooMany
	}
	token, err := p.tokens.Token()
	if n, ok := token.(json.Number); ok {
		return number{n.String(), n.String()}, nil
	}
	switch token {
	case json.Delim('['):
		return p.list(depth)
	case json.Delim('{'):
		return p.object(depth)
	default:
		return token, err
	}
}

func (p *jsonParser) list(depth int) (any, error) {
	list := []any{}
	for p.tokens.More() {
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := p.tokens.Token()
	return list, err
}

func (p *jsonParser) object(depth int) (any, error) {
	object := map[string]any{}
	for p.tokens.More() {
		key, err := p.tokens.Token()
		if err != nil {
			return nil, err
		}
		name := key.(string)
		if _, seen := object[name]; seen {
			return nil, duplicateKey(name, lineAt(p.source, int(p.tokens.InputOffset())))
		}
		if object[name], err = p.value(depth + 1); err != nil {
			return nil, err
		}
	}
	_, err := p.tokens.Token()
	return object, err
}
