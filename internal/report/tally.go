package report

import (
	"fmt"
	"strings"

	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
)

// Tally counts verdicts.
type Tally struct{ admitted, rejected, unknown int }

// Add counts the results.
func (t *Tally) Add(results ...simulate.Result) {
	for i := range results {
		switch results[i].Verdict {
		case lifecycle.Admit:
			t.admitted++
		case lifecycle.Reject:
			t.rejected++
		default:
			t.unknown++
		}
	}
}

// Pods returns how many results were counted.
func (t Tally) Pods() int { return t.admitted + t.rejected + t.unknown }

// Verdict returns the worst verdict.
func (t Tally) Verdict() lifecycle.Verdict {
	switch {
	case t.rejected > 0:
		return lifecycle.Reject
	case t.unknown > 0:
		return lifecycle.Unknown
	}
	return lifecycle.Admit
}

func (t Tally) String() string {
	parts := []string{fmt.Sprintf("%d admitted", t.admitted)}
	if t.rejected > 0 {
		parts = append(parts, fmt.Sprintf("%d rejected", t.rejected))
	}
	if t.unknown > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", t.unknown))
	}
	return words.Count(t.Pods(), "pod") + ": " + strings.Join(parts, ", ")
}
