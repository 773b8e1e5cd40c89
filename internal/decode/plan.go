package decode

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/objects"
)

type shape int

const (
	unsupportedShape shape = iota
	structShape
	pointerShape
	listShape
	mapShape
	stringShape
	integerShape
	boolShape
	quantityShape
	timeShape
	unmarshalerShape
)

// plan says how to decode one Go type under one allow-list.
type plan struct {
	shape   shape
	fields  *objects.Fields
	members map[string]*member
	// lacking are the members that the struct has in other API versions.
	lacking map[string]apicompat.Field
	element *plan
}

type member struct {
	index []int
	// ordinal numbers a struct's members, to find duplicates.
	ordinal int
	// plan is nil for a member that the allow-list drops.
	plan *plan
	// qualifies means that the member is among its struct's OnlyWith.
	qualifies bool
}

// maxMembers is above the member count of any API struct.
const maxMembers = 128

type planKey struct {
	typ    reflect.Type
	fields *objects.Fields
}

var plans sync.Map

// planFor takes a type that doesn't contain itself, as holds for the API's.
func planFor(typ reflect.Type, fields *objects.Fields) *plan {
	key := planKey{typ, fields}
	if known, ok := plans.Load(key); ok {
		return known.(*plan)
	}
	p := &plan{shape: shapeOf(typ), fields: fields}
	switch p.shape {
	case structShape:
		p.members, p.lacking = map[string]*member{}, apicompat.Lacking(typ)
		p.addMembers(typ, nil)
	case pointerShape, listShape:
		p.element = planFor(typ.Elem(), fields)
	case mapShape:
		p.element = planFor(typ.Elem(), nil)
	}
	known, _ := plans.LoadOrStore(key, p)
	return known.(*plan)
}

func (p *plan) addMembers(typ reflect.Type, outer []int) {
	for i := range typ.NumField() {
		field := typ.Field(i)
		name, index := objects.JSONName(field), append(slices.Clone(outer), i)
		if name == "" {
			p.addMembers(field.Type, index)
			continue
		}
		m := &member{index: index, ordinal: len(p.members)}
		if p.fields == nil {
			m.plan = planFor(field.Type, nil)
		} else if part, kept := p.fields.Members[name]; kept {
			m.plan = planFor(field.Type, part)
			m.qualifies = slices.Contains(p.fields.OnlyWith, name)
		}
		p.members[name] = m
	}
}

func shapeOf(typ reflect.Type) shape {
	switch {
	case typ == reflect.TypeFor[resource.Quantity]():
		return quantityShape
	case typ == reflect.TypeFor[metav1.Time]():
		return timeShape
	case reflect.PointerTo(typ).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return unmarshalerShape
	}
	switch typ.Kind() {
	case reflect.Struct:
		return structShape
	case reflect.Pointer:
		return pointerShape
	case reflect.Slice:
		return listShape
	case reflect.Map:
		return mapShape
	case reflect.String:
		return stringShape
	case reflect.Int, reflect.Int32, reflect.Int64:
		return integerShape
	case reflect.Bool:
		return boolShape
	default:
		return unsupportedShape
	}
}

func (p *plan) lacks(name []byte) bool {
	_, lacks := p.lacking[string(name)]
	return lacks
}

// drop adds a member that the struct lacks to dropped, unless its value is empty.
func (p *plan) drop(dropped []apicompat.Field, name, value []byte) []apicompat.Field {
	field := p.lacking[string(name)]
	if string(value) == "null" || len(bytes.Trim(value, "[] \t\r\n")) == 0 || slices.Contains(dropped, field) {
		return dropped
	}
	return append(dropped, field)
}
