package decode

import (
	"bytes"
	"hash/maphash"
	"reflect"
)

const (
	cacheSlots = 4096
	// maxCachedText bounds what one slot holds on to.
	maxCachedText = 8192
)

var seed = maphash.MakeSeed()

// cache remembers recent values by their text. Dumps list replicas side by
// side, so a fixed table in which a newcomer evicts its slot's holder finds
// most repeats and makes no garbage. A nil cache remembers nothing.
type cache struct {
	values  [cacheSlots]slot
	strings [cacheSlots]string
	// meant spares a field from a newer Kubernetes the search for a
	// misspelling in every pod.
	meant map[unknownField]string
}

type unknownField struct {
	in   *plan
	name string
}

type slot struct {
	plan  *plan
	text  []byte
	value reflect.Value
}

func (c *cache) slotFor(text []byte) *slot {
	return &c.values[maphash.Bytes(seed, text)%cacheSlots]
}

func (s *slot) holds(p *plan, text []byte) bool {
	return s.plan == p && bytes.Equal(s.text, text)
}

// store keeps a copy of the reference in value, as its holder may be changed.
func (s *slot) store(p *plan, text []byte, value reflect.Value) {
	if len(text) <= maxCachedText {
		s.plan, s.text, s.value = p, append(s.text[:0], text...), reflect.ValueOf(value.Interface())
	}
}

func (c *cache) intern(text []byte) string {
	if c == nil {
		return string(text)
	}
	held := &c.strings[maphash.Bytes(seed, text)%cacheSlots]
	if *held != string(text) {
		*held = string(text)
	}
	return *held
}

func (c *cache) recall(p *plan, name string) (meant string, known bool) {
	if c != nil {
		meant, known = c.meant[unknownField{p, name}]
	}
	return meant, known
}

func (c *cache) remember(p *plan, name, meant string) {
	if c == nil {
		return
	}
	if c.meant == nil || len(c.meant) == cacheSlots {
		c.meant = map[unknownField]string{}
	}
	c.meant[unknownField{p, name}] = meant
}
