package datafile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// check holds a value to the type that it is meant for, and returns it ready for encoding/json. That
// package would ignore a name's letter case, and would not say which item of a list is at fault.
func check(value any, t reflect.Type, at path) (any, error) {
	switch {
	case value == nil:
		return nil, nil
	case t.Kind() == reflect.Pointer:
		return check(value, t.Elem(), at)
	case t == reflect.TypeFor[time.Time]():
		return checkTime(value, at)
	}
	switch reflect.New(t).Interface().(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler:
		return value, checkSingle(value, t, at)
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return value, checkObject(value, t, at)
	case reflect.Slice:
		return value, checkList(value, t, at)
	default:
		return value, checkSingle(value, t, at)
	}
}

func checkObject(value any, t reflect.Type, at path) (err error) {
	object, ok := value.(map[string]any)
	if !ok {
		return mismatch(value, at, `a set of fields, each as "name": value`)
	}
	fields := fieldsOf(t)
	const mostUnknown = 5
	var unknown []string
	names := slices.Sorted(maps.Keys(object))
	for _, name := range names {
		if fields[name] == nil && t.Kind() != reflect.Map && len(unknown) < mostUnknown {
			unknown = append(unknown, unknownField(name, slices.Sorted(maps.Keys(fields)), at).Error())
		}
	}
	if unknown != nil {
		return errors.New(strings.Join(unknown, " | "))
	}
	for _, name := range names {
		inner := fields[name]
		switch {
		case t.Kind() == reflect.Map:
			inner = t.Elem()
		case object[name] == nil: // it keeps its default
			delete(object, name)
			continue
		}
		if object[name], err = check(object[name], inner, at.field(name)); err != nil {
			return err
		}
	}
	return nil
}

// fieldsOf returns the types of a struct's fields by their json tags, with those of embedded structs.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = f.Type
		}
	}
	return fields
}

func checkList(value any, t reflect.Type, at path) (err error) {
	list, ok := value.([]any)
	if !ok {
		return mismatch(value, at, "a list, in square brackets")
	}
	for i, item := range list {
		if item == nil {
			return mismatch(item, at.item(i), "a value, or remove the item")
		}
		if list[i], err = check(item, t.Elem(), at.item(i)); err != nil {
			return err
		}
	}
	return nil
}

func checkTime(value any, at path) (any, error) {
	written, _ := value.(string)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if parsed, err := time.Parse(layout, strings.Replace(strings.TrimSpace(written), " ", "T", 1)); err == nil {
			return parsed, nil
		}
	}
	return nil, mismatch(value, at, "a time such as 2026-03-22T02:00:00Z, or a date such as 2026-03-22")
}

// checkSingle has encoding/json try one value, and rewords its complaint, which names Go types.
func checkSingle(value any, t reflect.Type, at path) error {
	target := reflect.New(t)
	n, isNumber := value.(number)
	text, wantsText := target.Interface().(encoding.TextUnmarshaler)
	err := store(value, target.Interface())
	if isNumber && wantsText { // The type's own objection comes first: quotes are no fix for a duration of 10.
		err = cmp.Or(text.UnmarshalText([]byte(n.written)), err)
	}
	_, wrongKind := errors.AsType[*json.UnmarshalTypeError](err)
	switch zero := target.Elem(); {
	case err == nil:
		return nil
	case !wrongKind:
		return fmt.Errorf("%s: %w", at, err)
	case wantsText, t.Kind() == reflect.String:
		return notText(value, at)
	case t.Kind() == reflect.Bool:
		return mismatch(value, at, "true or false, without quotes")
	case !isNumber:
		return mismatch(value, at, "a number, without quotes or leading zeros")
	case zero.CanFloat(), zero.CanInt() && !strings.ContainsAny(n.literal, ".eE"):
		return mismatch(value, at, "a number closer to zero")
	case zero.CanUint():
		return mismatch(value, at, "a whole number, zero or more")
	default:
		return mismatch(value, at, "a whole number")
	}
}
