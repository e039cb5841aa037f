package datafile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// fields maps the names in a document to a struct's fields, as index sequences.
type fields map[string][]int

// fieldsOf follows encoding/json: tags name fields, "-" hides them, and the fields of an untagged
// embedded struct are promoted unless a shallower field has the name.
func fieldsOf(t reflect.Type) fields {
	found := fields{}
	add := func(name string, index []int) {
		if other, taken := found[name]; !taken || len(index) < len(other) {
			found[name] = index
		}
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, _, _ := strings.Cut(tag, ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-":
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			for promoted, index := range fieldsOf(inner) {
				add(promoted, slices.Concat(f.Index, index))
			}
		case f.IsExported():
			add(cmp.Or(name, f.Name), f.Index)
		}
	}
	return found
}

// fieldAt is FieldByIndex, but creates the embedded pointers on the way.
func fieldAt(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer {
			v = allocate(v)
		}
		v = v.Field(i)
	}
	return v
}

func unknownField(name string, known fields, at path) error {
	problem := "unknown field " + quote(name)
	if at != "" {
		problem += " in " + at.String()
	}
	if len(known) == 0 {
		return fmt.Errorf("%s; remove it", problem)
	}
	names := slices.Sorted(maps.Keys(known))
	typed := strings.ToLower(shorten(name))
	distance := func(candidate string) int { return levenshtein.ComputeDistance(typed, strings.ToLower(candidate)) }
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	switch d := distance(nearest); {
	case d == 0:
		return fmt.Errorf("%s; letter case matters, so write %q", problem, nearest)
	case d <= len(nearest)/2:
		return fmt.Errorf("%s; did you mean %q?", problem, nearest)
	default:
		return fmt.Errorf("%s; remove it or use a known one (the nearest is %q, of %s)", problem, nearest, strings.Join(names, ", "))
	}
}
