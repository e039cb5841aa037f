// Package datafile strictly decodes the files that people write by hand: requests, scenarios
// and configuration.
//
// JSON and YAML are both parsed into plain values, checked against the target's json tags and stored
// by encoding/json, so the two formats accept the same documents and explain a mistake in the same words.
// How an editor saved the file (a byte order mark, UTF-16, CRLF) never matters; anything that
// could be read in two ways is refused.
package datafile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits are far above real use. They make the wrong file, or a hostile one, fail quickly.
const (
	// MaxSize is the largest input, in bytes. It also bounds what YAML aliases may expand to.
	MaxSize = 4 << 20

	maxDepth  = 64
	maxValues = 200_000
)

var (
	errEmpty    = errors.New("the input is empty; write a JSON or YAML document")
	errTooLarge = fmt.Errorf("the input is larger than the limit of %d MiB; check that it is the right file", MaxSize>>20)
	errTooDeep  = fmt.Errorf("the input is nested more than %d levels deep; check that it is the right file", maxDepth)
	errTooMany  = fmt.Errorf("the input has more than %d values or lines; check that it is the right file", maxValues)
	errNotText  = errors.New("the input is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8")
)

// Read reads all of r, but gives up as soon as there is more than [MaxSize].
func Read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	return data, nil
}

// Decode decodes one JSON or YAML document into the value that into points to. Fields that are
// absent or null keep what they held, so defaults can be set beforehand. The error is a sentence
// for the person who wrote the document.
func Decode(data []byte, into any) error {
	text, err := toUTF8(data)
	if err != nil {
		return err
	}
	root, err := parse(text)
	if err != nil {
		return err
	}
	if root == nil {
		return errEmpty
	}
	// What is sound is stored in spite of a mistake, so that the caller can tell a newer format by its version.
	root, err = check(root, reflect.TypeOf(into), "")
	return cmp.Or(err, store(root, into))
}

func store(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// A number is kept as its author wrote it, so that 15.10 stays 15.10, and as JSON spells it, which 0x1F is not.
type number struct{ written, literal string }

func (n number) MarshalJSON() ([]byte, error) { return []byte(n.literal), nil }

func toUTF8(data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errNotText
	}
	return text, nil
}

// parse chooses the format. Broken JSON is often valid YAML with another meaning, so text that
// opens like JSON is held to JSON's rules.
func parse(text []byte) (any, error) {
	trimmed := bytes.TrimSpace(text)
	switch {
	case len(trimmed) == 0:
		return nil, errEmpty
	case bytes.HasPrefix(trimmed, []byte("```")):
		return nil, errors.New("the input is inside a Markdown code fence; remove the lines of backticks")
	case bytes.HasPrefix(trimmed, []byte("//")), bytes.HasPrefix(trimmed, []byte("/*")):
		return nil, errors.New("the input begins with a comment, and JSON has none; remove it")
	case trimmed[0] == '{' || json.Valid(text):
		return parseJSON(text)
	default:
		return parseYAML(text)
	}
}
