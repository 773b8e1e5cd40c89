package objects

import (
	"reflect"
	"slices"
	"strings"
)

// Trim returns a copy of o with only the fields of FieldsOf: no environment,
// commands, arguments, images or unrelated annotations. The copy shares what
// it keeps with o.
func Trim[T Object](o T) T {
	var trimmed T
	from := reflect.ValueOf(o)
	to := reflect.New(from.Type()).Elem()
	copyKept(to, from, FieldsOf(o))
	reflect.ValueOf(&trimmed).Elem().Set(to)
	return trimmed
}

func copyKept(to, from reflect.Value, fields *Fields) {
	if fields == nil {
		to.Set(from)
		return
	}
	switch from.Kind() {
	case reflect.Pointer:
		if !from.IsNil() {
			to.Set(reflect.New(from.Type().Elem()))
			copyKept(to.Elem(), from.Elem(), fields)
		}
	case reflect.Struct:
		for i := range from.NumField() {
			name := JSONName(from.Type().Field(i))
			if name == "" {
				copyKept(to.Field(i), from.Field(i), fields)
			} else if part, kept := fields.Members[name]; kept {
				copyKept(to.Field(i), from.Field(i), part)
			}
		}
	case reflect.Slice:
		for _, element := range from.Seq2() {
			if len(fields.OnlyWith) == 0 || hasAny(element, fields.OnlyWith) {
				to.Set(reflect.Append(to, reflect.Zero(element.Type())))
				copyKept(to.Index(to.Len()-1), element, fields)
			}
		}
	case reflect.Map:
		copyKeptEntries(to, from, fields.Key)
	}
}

func copyKeptEntries(to, from reflect.Value, kept func(string) bool) {
	for key, value := range from.Seq2() {
		if !kept(key.String()) {
			continue
		}
		if to.IsNil() {
			to.Set(reflect.MakeMap(from.Type()))
		}
		to.SetMapIndex(key, value)
	}
}

func hasAny(element reflect.Value, members []string) bool {
	for i := range element.NumField() {
		name, field := JSONName(element.Type().Field(i)), element.Field(i)
		if name == "" && hasAny(field, members) || slices.Contains(members, name) && !field.IsZero() {
			return true
		}
	}
	return false
}

// JSONName returns the name that a field of an API type has in JSON, or "" for
// a struct whose members are inlined.
func JSONName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "" && !field.Anonymous {
		return field.Name
	}
	return name
}
