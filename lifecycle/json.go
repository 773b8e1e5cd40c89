package lifecycle

import (
	"encoding/json"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/predicates"
)

type decisionJSON struct {
	Pod     *v1.Pod `json:"pod,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Refusal repeats one of Findings, for readers who want no more than the reason.
	Refusal  *predicates.Finding  `json:"refusal,omitempty"`
	Findings []predicates.Finding `json:"findings,omitempty"`
	Checks   []CheckOutcome       `json:"checks,omitempty"`
	Preempts []*v1.Pod            `json:"preempts,omitempty"`
	Resize   ResizeStatus         `json:"resize,omitempty"`
	Resizes  bool                 `json:"isResize,omitempty"`
}

// MarshalJSON writes the whole decision. Pod is whole too; of
// other pods it has only the namespace, name and UID.
func (d Decision) MarshalJSON() ([]byte, error) {
	stored := decisionJSON{Pod: d.Pod, Verdict: d.Verdict, Refusal: d.Refusal, Findings: d.Findings, Checks: d.Checks(), Resize: d.Resize, Resizes: d.resizes}
	for _, victim := range d.Preempts {
		stored.Preempts = append(stored.Preempts, footprint.Identity(victim))
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (d *Decision) UnmarshalJSON(data []byte) error {
	var stored decisionJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return fmt.Errorf("reading a decision: %w", err)
	}
	*d = Decision{
		Pod: stored.Pod, Verdict: stored.Verdict, Refusal: stored.Refusal, Findings: stored.Findings,
		Preempts: stored.Preempts, Resize: stored.Resize, resizes: stored.Resizes,
	}
	if refusal := stored.Refusal; refusal != nil {
		if i := slices.IndexFunc(d.Findings, func(f predicates.Finding) bool {
			return f.Message() == refusal.Message() && f.String() == refusal.String()
		}); i >= 0 {
			d.Refusal = &d.Findings[i]
		}
	}
	for _, check := range stored.Checks {
		d.steps = append(d.steps, step{Check: predicates.Check{Name: check.Name}})
		d.applied = append(d.applied, check.Outcome != predicates.OutcomeNotApplicable)
	}
	return nil
}
