package diagnose

import (
	"bytes"
	"encoding/json"
)

// A jsonSink receives the braces and the scalar members of JSON, at whatever depth.
type jsonSink interface {
	openObject()
	closeObject()
	// member gets the value as written, without its quotes.
	member(key, value []byte)
}

// A jsonTokens splits JSON that encoding/json would refuse. Precheck logs are cut short, are
// pasted from the middle, and have strings with raw line breaks or unescaped quotes.
type jsonTokens struct {
	key, token []byte
	hasKey     bool
	inString   bool
	escaped    bool
	// closing is set after a quote that ends the string only if punctuation follows.
	closing bool
}

// newLine ends what a line break ends, and gives up on a string that swallowed the next member.
func (t *jsonTokens) newLine(next []byte, sink jsonSink) {
	if t.inString && !t.closing && !startsMember(next) {
		t.append([]byte{' '})
		return
	}
	t.endToken(sink)
}

// startsMember reports whether the line begins like `"key":`.
func startsMember(line []byte) bool {
	if !hasPrefix(line, `"`) {
		return false
	}
	end := bytes.IndexAny(line[1:], `" `) + 1
	return end > 1 && hasPrefix(line[end:], `":`)
}

func (t *jsonTokens) scan(text []byte, sink jsonSink) {
	for len(text) > 0 {
		if t.inString && !t.closing {
			text = t.scanString(text)
			continue
		}
		switch c := text[0]; c {
		case ' ', '\t':
		case ':':
			t.key, t.token = t.token, t.key[:0]
			t.hasKey, t.inString, t.closing = true, false, false
		case ',', ']', '}':
			t.endToken(sink)
			if t.hasKey = false; c == '}' {
				sink.closeObject()
			}
		default:
			if t.closing {
				t.append([]byte(`\"`))
				t.closing = false
				continue
			}
			t.scanBare(text[:1], sink)
		}
		text = text[1:]
	}
}

func (t *jsonTokens) scanBare(c []byte, sink jsonSink) {
	switch c[0] {
	case '"':
		t.token, t.inString = t.token[:0], true
	case '{':
		t.token, t.hasKey = t.token[:0], false
		sink.openObject()
	case '[':
		if t.hasKey {
			sink.member(t.key, nil)
		}
		t.token, t.hasKey = t.token[:0], false
	default:
		t.append(c)
	}
}

// scanString takes text up to the next quote or escape, and returns the rest.
func (t *jsonTokens) scanString(text []byte) []byte {
	if t.escaped {
		t.escaped = false
		t.append(text[:1])
		return text[1:]
	}
	end := bytes.IndexByte(text, '"')
	if end < 0 {
		end = len(text)
	}
	t.append(text[:end])
	backslashes := 0
	for backslashes < end && text[end-1-backslashes] == '\\' {
		backslashes++
	}
	if t.escaped = backslashes%2 == 1; t.escaped || end == len(text) {
		return text[end:]
	}
	t.closing = true
	return text[end+1:]
}

func (t *jsonTokens) append(text []byte) {
	t.token = append(t.token, text[:min(len(text), 2*maxKept-len(t.token))]...)
}

func (t *jsonTokens) endToken(sink jsonSink) {
	if t.hasKey && (t.inString || len(t.token) > 0) {
		sink.member(t.key, t.token)
		t.hasKey = false
	}
	t.token, t.inString, t.escaped, t.closing = t.token[:0], false, false, false
}

// unescape decodes a string's escapes, or leaves them if they are broken.
func unescape(raw []byte) string {
	var s string
	if bytes.IndexByte(raw, '\\') < 0 || json.Unmarshal([]byte(`"`+string(raw)+`"`), &s) != nil {
		return string(raw)
	}
	return s
}
