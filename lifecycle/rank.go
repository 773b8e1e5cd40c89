package lifecycle

import (
	"cmp"
	"slices"

	"github.com/nodefit/nodefit/predicates"
)

// stepOf returns the step behind a finding. Preemption's counts as a passing fault of the predicate handler.
func (d *Decision) stepOf(f *predicates.Finding) step {
	if i := slices.IndexFunc(d.steps, func(s step) bool { return s.Name == f.Check }); i >= 0 {
		return d.steps[i]
	}
	return step{stage: fit, handler: predicateHandler}
}

// hardest returns the index of the first of the hardest rejections that count, or -1.
func (d *Decision) hardest(counts func(index int, s step) bool) int {
	best, bestHardness := -1, transient
	for i := range d.Findings {
		if f := &d.Findings[i]; f.Severity == predicates.Rejection {
			if s := d.stepOf(f); counts(i, s) && (best < 0 || s.hardness > bestHardness) {
				best, bestHardness = i, s.hardness
			}
		}
	}
	return best
}

// hardestOfHandlers is the refusal of a resize that goes on down the chain as a
// dry run. Each handler answers with one refusal, and the fit checks' is fitRefusal.
func (d *Decision) hardestOfHandlers(fitRefusal int) int {
	answered := map[handler]bool{}
	return d.hardest(func(i int, s step) bool {
		handler := cmp.Or(s.handler, predicateHandler)
		if answered[handler] || s.stage == fit && i != fitRefusal {
			return false
		}
		answered[handler] = true
		return true
	})
}
