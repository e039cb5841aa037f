package asl

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// A document is a JSON value, already known to be valid, with no space around it.
//
// States only ever read or replace a few named fields, so documents are scanned in place and
// never decoded. That keeps a transition cheap, and passes numbers such as 15.10 on as spelled.
type document []byte

// encode marshals a value that cannot fail to marshal. Like Step Functions it leaves <, > and &
// alone, which matters for the size limits.
func encode(value any) document {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}

func (d document) isObject() bool { return d[0] == '{' }

// text returns the string that d is, if it is one.
func (d document) text() (string, bool) {
	if d[0] != '"' {
		return "", false
	}
	if bytes.IndexByte(d, '\\') < 0 {
		return string(d[1 : len(d)-1]), true
	}
	var s string
	err := json.Unmarshal(d, &s)
	return s, err == nil
}

// is reports whether d is the string s.
func (d document) is(s string) bool {
	if d[0] == '"' && bytes.IndexByte(d, '\\') < 0 {
		return string(d[1:len(d)-1]) == s
	}
	text, ok := d.text()
	return ok && text == s
}

// members yields an object's keys and values, and nothing for any other value.
func (d document) members() iter.Seq2[document, document] {
	return func(yield func(key, value document) bool) {
		if !d.isObject() {
			return
		}
		for rest := skipSeparators(d[1:]); rest[0] != '}'; {
			var key, value document
			key, rest = cutValue(rest)
			value, rest = cutValue(rest)
			if !yield(key, value) {
				return
			}
		}
	}
}

func (d document) field(name string) (document, bool) {
	for key, value := range d.members() {
		if key.is(name) {
			return value, true
		}
	}
	return nil, false
}

// with returns a copy of d that holds value under the given names, creating objects on the way.
// It reports false if something other than an object is in the way.
func (d document) with(names []string, value document) (document, bool) {
	if len(names) == 0 {
		return value, true
	}
	if !d.isObject() {
		return nil, false
	}
	out, old := document("{"), document("{}")
	for key, member := range d.members() {
		if key.is(names[0]) {
			old = member
		} else {
			out = appendMember(out, key, member)
		}
	}
	value, ok := old.with(names[1:], value)
	return append(appendMember(out, encode(names[0]), value), '}'), ok
}

// appendMember extends an object that is still open.
func appendMember(object, key, value document) document {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return append(append(append(object, key...), ':'), value...)
}

const separators = " \t\r\n,:"

func skipSeparators(s []byte) []byte {
	for strings.IndexByte(separators, s[0]) >= 0 {
		s = s[1:]
	}
	return s
}

// cutValue splits the inside of an object after its first key or value.
func cutValue(s []byte) (value document, rest []byte) {
	var end int
	switch s[0] {
	case '"':
		end = stringLength(s)
	case '{', '[':
		end = containerLength(s)
	default:
		end = bytes.IndexAny(s, separators+"}")
	}
	return slices.Clip(s[:end]), skipSeparators(s[end:])
}

func stringLength(s []byte) int {
	for i := 1; ; i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
}

func containerLength(s []byte) int {
	for i, depth := 0, 0; ; i++ {
		switch s[i] {
		case '"':
			i += stringLength(s[i:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
}
