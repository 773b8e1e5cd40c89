package decode

import (
	"fmt"
	"reflect"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/decode/limit"
	"github.com/nodefit/nodefit/internal/objects"
)

var errElements = fmt.Errorf("more than the limit of %d list elements and map entries in one object", limit.Elements)

// binder stores JSON values in Go values.
type binder struct {
	scanner
	path path
	// authored means that a person wrote the object, not an API server.
	authored bool
	// cache is nil when nothing may be shared.
	cache    *cache
	elements int
	// doubted counts the doubts of each kind, of which only the first few are kept.
	doubted [objects.Unread + 1]int
	doubts  []objects.Doubt
	dropped []apicompat.Field
}

func (b *binder) refuse(cause error) {
	if b.err == nil && len(b.path) > 0 {
		cause = fmt.Errorf("%s: %w", b.path, cause)
	}
	b.fail(cause)
}

// value decodes into a target that holds its zero value.
func (b *binder) value(target reflect.Value, p *plan) {
	if b.peek() == 'n' {
		if b.skip(); p.shape == quantityShape {
			b.doubt(objects.Slip, "has no value, which counts as 0")
		}
		return
	}
	switch p.shape {
	case structShape:
		b.object(target, p)
	case pointerShape, listShape, mapShape:
		b.shared(target, p)
	default:
		b.scalar(target, p)
	}
}

// shared reuses the value that the same text gave before, if there is one.
func (b *binder) shared(target reflect.Value, p *plan) {
	if b.cache == nil {
		b.reference(target, p)
		return
	}
	start, doubted := b.pos, b.doubted
	text := b.skip()
	slot := b.cache.slotFor(text)
	if slot.holds(p, text) {
		target.Set(slot.value)
		return
	}
	b.pos = start
	if b.reference(target, p); b.err == nil && b.doubted == doubted {
		slot.store(p, text, target)
	}
}

func (b *binder) reference(target reflect.Value, p *plan) {
	switch p.shape {
	case pointerShape:
		target.Set(reflect.New(target.Type().Elem()))
		b.value(target.Elem(), p.element)
	case listShape:
		b.list(target, p)
	default:
		b.entries(target, p)
	}
}

func (b *binder) object(target reflect.Value, p *plan) {
	if b.peek() != '{' {
		b.mismatch("an object")
		return
	}
	var seen [maxMembers]bool
	var strangers [][]byte
	for more := b.enter('}'); more; more = b.next('}') {
		name, _ := b.key()
		b.path = append(b.path, step{name: name})
		if m := p.members[string(name)]; m == nil && p.lacks(name) {
			b.dropped = p.drop(b.dropped, name, b.skip())
			b.doubt(objects.Unread, "unknown field")
		} else if m == nil {
			if b.skip(); len(strangers) < maxMembers {
				strangers = append(strangers, name)
			}
		} else {
			field := target.FieldByIndex(m.index)
			if seen[m.ordinal] {
				b.duplicate()
				field.SetZero()
			}
			seen[m.ordinal] = true
			b.value(field, m.plan)
		}
		b.path = b.path[:len(b.path)-1]
	}
	for _, name := range strangers {
		b.path = append(b.path, step{name: name})
		b.unknown(string(name), p, &seen)
		b.path = b.path[:len(b.path)-1]
	}
}

func (b *binder) list(target reflect.Value, p *plan) {
	if b.peek() != '[' {
		b.mismatch("a list")
		return
	}
	count := b.countElements()
	if b.elements += count; b.elements > limit.Elements {
		b.refuse(errElements)
	}
	if b.err != nil {
		return
	}
	if count > 0 || p.fields == nil {
		// No spare capacity: appending to a shared slice must copy it.
		target.Set(reflect.MakeSlice(target.Type(), count, count))
	}
	for i, more := 0, b.enter(']'); more; i, more = i+1, b.next(']') {
		b.path = append(b.path, step{index: i})
		b.value(target.Index(i), p.element)
		b.path = b.path[:len(b.path)-1]
	}
}

func (b *binder) countElements() (count int) {
	ahead := b.scanner
	for more := ahead.enter(']'); more; more = ahead.next(']') {
		ahead.skip()
		count++
	}
	if ahead.err != nil {
		b.fail(ahead.err)
	}
	return count
}

func (b *binder) entries(target reflect.Value, p *plan) {
	if b.peek() != '{' {
		b.mismatch("an object")
		return
	}
	more := b.enter('}')
	if more || p.fields == nil {
		target.Set(reflect.MakeMap(target.Type()))
	}
	key, value := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	for ; more; more = b.next('}') {
		name, _ := b.key()
		b.path = append(b.path, step{name: name, isKey: true})
		if b.elements++; b.elements > limit.Elements {
			b.refuse(errElements)
		}
		key.SetString(b.cache.intern(name))
		value.SetZero()
		b.value(value, p.element)
		before := target.Len()
		if target.SetMapIndex(key, value); target.Len() == before {
			b.duplicate()
		}
		b.path = b.path[:len(b.path)-1]
	}
}
