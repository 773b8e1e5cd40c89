// Package decode turns JSON into Kubernetes API objects. It gives the values
// that the API server's decoder gives, and differs in what it can do besides:
// it skips fields outside an allow-list, lets objects share equal parts, bounds
// quantities before they are parsed, and names the field in every complaint.
package decode

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/objects"
)

// Whole decodes all of an object that a person wrote. It doubts unknown and
// duplicate fields, and amounts that are probably not what was meant.
func Whole(data []byte, into objects.Object) (doubts []objects.Doubt, err error) {
	b := binder{scanner: scanner{data: data}, authored: true}
	target := reflect.ValueOf(into).Elem()
	b.value(target, planFor(target.Type(), nil))
	apicompat.Record(into, b.dropped)
	return b.doubts, b.finish()
}

// Trimmer decodes objects from a cluster, keeping what objects.Trim keeps. The
// objects share maps, slices and pointers. It serves one goroutine.
type Trimmer struct {
	pruner pruner
	binder binder
	cache  cache
}

// Decode decodes one object. Unknown fields may come from a newer Kubernetes,
// so only kept ones that seem misspelt or misplaced are doubted. No API server prints
// a field twice, so that is an error.
func (t *Trimmer) Decode(data []byte, into objects.Object) (doubts []objects.Doubt, err error) {
	target := reflect.ValueOf(into).Elem()
	plan := planFor(target.Type(), objects.FieldsOf(into))
	t.pruner = pruner{scanner: scanner{data: data}, out: t.pruner.out[:0]}
	t.pruner.value(plan)
	if err := t.pruner.finish(); err != nil {
		return nil, err
	}
	t.binder = binder{scanner: scanner{data: t.pruner.out}, path: t.binder.path[:0], cache: &t.cache}
	t.binder.value(target, plan)
	apicompat.Record(into, t.pruner.dropped)
	return t.binder.doubts, t.binder.finish()
}

// path leads from an object to the value being decoded.
type path []step

// step is a member's name, a map's key or, with neither, a list index.
type step struct {
	name  []byte
	isKey bool
	index int
}

func (p path) String() string {
	var text strings.Builder
	for _, s := range p {
		switch name := string(s.name); {
		case s.name == nil:
			fmt.Fprintf(&text, "[%d]", s.index)
		case name == "" || len(name) > 320 || strconv.Quote(name) != `"`+name+`"`:
			fmt.Fprintf(&text, "[%.60q]", name)
		case s.isKey && strings.ContainsAny(name, "./"):
			fmt.Fprintf(&text, "[%s]", name)
		case text.Len() > 0:
			text.WriteString("." + name)
		default:
			text.WriteString(name)
		}
	}
	return text.String()
}
