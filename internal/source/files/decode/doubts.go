package decode

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mismatch refuses the next value for not being what the field takes.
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
		b.refuse(fmt.Errorf("must be %s, not the string %.40q", want, String(text)))
	default:
		if want == "a string" {
			want = "a string in quotes"
		}
		b.refuse(fmt.Errorf("must be %s, not %.40s", want, text))
	}
}

func (b *binder) duplicate() {
	if b.authored {
		b.warn("is given twice; the last one counts")
	} else {
		b.refuse(errors.New("is given twice"))
	}
}

func (b *binder) unknown(name string, p *plan) {
	if b.doubts > maxWarnings {
		return
	}
	meant, searched := b.cache.recall(p, name)
	if !searched {
		meant = Closest(name, slices.Sorted(maps.Keys(p.members)))
		b.cache.remember(p, name, meant)
	}
	switch {
	case meant != "" && p.members[meant].plan != nil:
		b.warn(fmt.Sprintf("unknown field, ignored; did you mean %q?", meant))
	case b.authored:
		b.warn("unknown field, ignored")
	}
}

// Closest returns the candidate that name is most likely a misspelling of, or
// "" if none is near.
func Closest(name string, candidates []string) string {
	closest, least := "", 1+min((len(name)+1)/4, 2)
	for _, candidate := range candidates {
		if max(len(name)-len(candidate), len(candidate)-len(name)) >= least {
			continue
		}
		if d := editDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			closest, least = candidate, d
		}
	}
	return closest
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
