package decode

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/words"
)

// maxDoubts bounds the doubts of one kind for one object.
const maxDoubts = 20

// decisive are fields that decide admission, and that a wrong indentation or a
// lost line moves into another struct.
var decisive = strings.Fields(`affinity allocatable capacity containers cpu hostNetwork hostPort initContainers
	labels limits memory nodeName nodeSelector overhead ports requests resources sysctls taints tolerations`)

func (b *binder) doubt(kind objects.DoubtKind, problem string) {
	if b.doubted[kind]++; b.doubted[kind] <= maxDoubts {
		b.doubts = append(b.doubts, objects.Doubt{Kind: kind, Path: b.path.String(), Problem: problem})
	}
}

// mismatch refuses the next value for not being what the field takes. It does
// not repeat a string, which may be a secret.
func (b *binder) mismatch(want string) {
	text := b.skip()
	if b.err != nil {
		return
	}
	switch text[0] {
	case '{':
		b.refuse(fmt.Errorf("must be %s, not an object", want))
	case '[':
		b.refuse(fmt.Errorf("must be %s, not a list", want))
	case '"':
		b.refuse(fmt.Errorf("must be %s, not a string", want))
	default:
		if want == "a string" {
			want = "a string in quotes"
		}
		b.refuse(fmt.Errorf("must be %s, not %.40s", want, text))
	}
}

func (b *binder) duplicate() {
	if b.authored {
		b.doubt(objects.Slip, "is given twice; the last one counts")
	} else {
		b.refuse(errors.New("is given twice"))
	}
}

// unknown judges a name that a struct does not have. A later release may add a
// field that resembles another, but both are then present.
func (b *binder) unknown(name string, p *plan, present *[maxMembers]bool) {
	if b.doubted[objects.Misspelt] > maxDoubts {
		return
	}
	meant, searched := b.cache.recall(p, name)
	if !searched {
		meant = words.Closest(strings.TrimSpace(name), slices.Sorted(maps.Keys(p.members)))
		b.cache.remember(p, name, meant)
	}
	switch m := p.members[meant]; {
	case m != nil && m.plan != nil && (!present[m.ordinal] || strings.EqualFold(name, meant)):
		b.doubt(objects.Misspelt, fmt.Sprintf("unknown field; did you mean %q?", meant))
	case slices.Contains(decisive, strings.TrimSpace(name)):
		b.doubt(objects.Misspelt, "unknown field here; is it indented wrongly?")
	case p.members["requests"] != nil && p.members["limits"] != nil && *present == [maxMembers]bool{}:
		b.doubt(objects.Misspelt, `unknown field; did you mean "requests" or "limits"?`)
	case name != "" && unicode.IsUpper(rune(name[0])):
		b.doubt(objects.Misspelt, "unknown field; is it a stray line?")
	case b.authored:
		b.doubt(objects.Unknown, "unknown field")
	}
}
