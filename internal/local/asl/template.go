package asl

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A template is a Parameters object: it is copied as it stands, except that a field whose name
// ends in ".$" takes its value from a path.
type template struct {
	fields []templateField
}

// A templateField has one of fixed, nested and from.
type templateField struct {
	key    document
	fixed  document
	nested *template
	from   path
}

func (t *template) UnmarshalJSON(raw []byte) error {
	object := encode(json.RawMessage(raw)) // compacted, and ours to keep
	if !object.isObject() {
		return errors.New("the Parameters must be an object")
	}
	for key, value := range object.members() {
		written, _ := key.text()
		name, dynamic := strings.CutSuffix(written, ".$")
		field := templateField{key: encode(name)}
		var err error
		switch {
		case dynamic:
			source, _ := value.text()
			err = field.from.UnmarshalText([]byte(source))
		case value.isObject():
			err = json.Unmarshal(value, &field.nested)
		case value[0] == '[' && strings.Contains(string(value), `.$":`):
			err = errors.New("paths inside an array are not implemented")
		default:
			field.fixed = value
		}
		if err != nil {
			return fmt.Errorf("%s: %w", written, err)
		}
		t.fields = append(t.fields, field)
	}
	return nil
}

func (t *template) fill(r *run, input document) (document, error) {
	out := document("{")
	for i := range t.fields {
		value, err := t.fields[i].value(r, input)
		if err != nil {
			return nil, err
		}
		out = appendMember(out, t.fields[i].key, value)
	}
	return append(out, '}'), nil
}

func (f *templateField) value(r *run, input document) (document, error) {
	switch {
	case f.fixed != nil:
		return f.fixed, nil
	case f.nested != nil:
		return f.nested.fill(r, input)
	default:
		return f.from.read(r, input)
	}
}
