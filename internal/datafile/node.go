package datafile

import (
	"encoding/json"
	"fmt"
	"strconv"
)

type kind int

const (
	null kind = iota
	boolean
	number
	text
	list
	object
)

// A node is one value of a document, whichever format it came in.
type node struct {
	kind kind
	// written is a scalar as its author spelled it, less any quotes: 15.10 stays 15.10.
	written string
	// literal is a boolean or a number as JSON spells it, which YAML's True and 0x1F are not.
	literal string
	items   []*node
	members []member
}

type member struct {
	name  string
	value *node
}

// appendJSON renders the node for the types that decode themselves.
func (n *node) appendJSON(out []byte) []byte {
	switch n.kind {
	case null:
		return append(out, "null"...)
	case text:
		return appendString(out, n.written)
	case list:
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case object:
		out = append(out, '{')
		for i, m := range n.members {
			if i > 0 {
				out = append(out, ',')
			}
			out = m.value.appendJSON(append(appendString(out, m.name), ':'))
		}
		return append(out, '}')
	default:
		return append(out, n.literal...)
	}
}

func appendString(out []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return append(out, quoted...)
}

// describe names the node in a message.
func (n *node) describe() string {
	switch n.kind {
	case null:
		return "empty"
	case number:
		return "the number " + shorten(n.written)
	case text:
		return "the text " + quote(n.written)
	case list:
		return "a list"
	case object:
		return "a set of fields"
	default:
		return n.written
	}
}

func duplicateKey(name string, line int) error {
	return fmt.Errorf("the key %s appears a second time on line %d; keep only one", quote(name), line)
}

// quote makes a user's text safe to print: short, on one line and without control characters.
func quote(s string) string { return strconv.Quote(shorten(s)) }

func shorten(s string) string {
	const limit = 80
	if short := fmt.Sprintf("%.*s", limit, s); short != s {
		return short + "…"
	}
	return s
}
