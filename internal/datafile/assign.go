package datafile

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// assign stores n in the addressable v.
func assign(n *node, v reflect.Value, at path) error {
	if n.kind == null {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		return assign(n, allocate(v), at)
	}
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		return assignTime(n, target, at)
	case json.Unmarshaler:
		return explainUnmarshal(target.UnmarshalJSON(n.appendJSON(nil)), n, at)
	case encoding.TextUnmarshaler:
		return assignText(n, target, at)
	}
	switch v.Kind() {
	case reflect.Struct:
		return assignStruct(n, v, at)
	case reflect.Map:
		return assignMap(n, v, at)
	case reflect.Slice:
		return assignSlice(n, v, at)
	case reflect.Interface:
		return explainUnmarshal(json.Unmarshal(n.appendJSON(nil), v.Addr().Interface()), n, at)
	case reflect.String:
		if n.kind != text {
			return notText(n, at)
		}
		v.SetString(n.written)
		return nil
	case reflect.Bool:
		if n.kind != boolean {
			return mismatch(n, at, "true or false, without quotes")
		}
		v.SetBool(n.literal == "true")
		return nil
	default:
		return assignNumber(n, v, at)
	}
}

// allocate returns what the pointer v points to, creating it if need be.
func allocate(v reflect.Value) reflect.Value {
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return v.Elem()
}

func assignStruct(n *node, v reflect.Value, at path) error {
	fields := fieldsOf(v.Type())
	if n.kind != object {
		return mismatch(n, at, `a set of fields, each as "name": value`)
	}
	for _, m := range n.members {
		index, ok := fields[m.name]
		if !ok {
			return unknownField(m.name, fields, at)
		}
		if err := assign(m.value, fieldAt(v, index), at.field(m.name)); err != nil {
			return err
		}
	}
	return nil
}

func assignMap(n *node, v reflect.Value, at path) error {
	if n.kind != object {
		return mismatch(n, at, `a set of entries, each as "name": value`)
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, m := range n.members {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := assign(&node{kind: text, written: m.name}, key, at.field(m.name)); err != nil {
			return err
		}
		if err := assign(m.value, value, at.field(m.name)); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func assignSlice(n *node, v reflect.Value, at path) error {
	if n.kind != list {
		return mismatch(n, at, "a list, in square brackets")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		if item.kind == null {
			return mismatch(item, at.item(i), "a value, or remove the item")
		}
		if err := assign(item, v.Index(i), at.item(i)); err != nil {
			return err
		}
	}
	return nil
}

func assignNumber(n *node, v reflect.Value, at path) error {
	var (
		want string
		err  error
	)
	switch {
	case v.CanInt():
		var value int64
		value, err = strconv.ParseInt(n.literal, 10, v.Type().Bits())
		v.SetInt(value)
		want = "a whole number"
	case v.CanUint():
		var value uint64
		value, err = strconv.ParseUint(n.literal, 10, v.Type().Bits())
		v.SetUint(value)
		want = "a whole number, zero or more"
	case v.CanFloat():
		var value float64
		value, err = strconv.ParseFloat(n.literal, v.Type().Bits())
		v.SetFloat(value)
		want = "a number"
	default:
		panic("datafile: cannot decode into " + v.Type().String())
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return mismatch(n, at, "a number closer to zero")
	case n.kind == text:
		return mismatch(n, at, want+", without quotes or leading zeros")
	default:
		return mismatch(n, at, want)
	}
}

func assignTime(n *node, target *time.Time, at path) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if parsed, err := time.Parse(layout, strings.Replace(strings.TrimSpace(n.written), " ", "T", 1)); err == nil {
			*target = parsed
			return nil
		}
	}
	return mismatch(n, at, "a time such as 2026-03-22T02:00:00Z, or a date such as 2026-03-22")
}

func assignText(n *node, target encoding.TextUnmarshaler, at path) error {
	if n.kind == list || n.kind == object {
		return notText(n, at)
	}
	// The type's own objection comes first: quotes are no fix for a duration of 10.
	if err := target.UnmarshalText([]byte(n.written)); err != nil {
		return explainUnmarshal(err, n, at)
	}
	if n.kind != text {
		return notText(n, at)
	}
	return nil
}

// explainUnmarshal places the error of a type that decodes itself. Such types often delegate to
// encoding/json, whose complaints name Go types and so are reworded.
func explainUnmarshal(err error, n *node, at path) error {
	if err == nil {
		return nil
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", at, err)
	case wrong.Field != "":
		return fmt.Errorf("%s holds the wrong kind of value (%s); check its form", at.field(wrong.Field), shorten(wrong.Value))
	case wrong.Type.Kind() == reflect.String:
		return notText(n, at)
	default:
		return fmt.Errorf("%s cannot be %s; check its form", at, n.describe())
	}
}

func mismatch(n *node, at path, want string) error {
	return fmt.Errorf("%s is %s; write %s", at, n.describe(), want)
}

// notText refuses a value where a string belongs. Taking a number's spelling would work here, but
// any other tool that the document passes through may turn 15.10 into 15.1, a different version.
func notText(n *node, at path) error {
	switch n.kind {
	case number:
		return fmt.Errorf("%s is %s but must be text, because as a number 15.10 reads as 15.1; put it in quotes: %s",
			at, n.describe(), quote(n.written))
	case boolean:
		return fmt.Errorf("%s is %s but must be text; put it in quotes: %s", at, n.describe(), quote(n.written))
	default:
		return mismatch(n, at, "one piece of text")
	}
}
