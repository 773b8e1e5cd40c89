package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
)

// Query says which refusals to explain. The zero value asks for all.
type Query struct {
	// Namespace, Pod and Node each narrow the question unless empty.
	Namespace, Pod, Node string
	// Text, if set, takes the state's place as the list of refusals.
	Text *Text
}

// Explain returns one Explanation for each group of refusals with the same
// owner and cause, the largest group first.
func Explain(inv *inventory.Inventory, pipeline *lifecycle.Pipeline, query Query) ([]Explanation, error) {
	h := newHistory(inv, query.Text)
	incidents := h.incidents(query)
	if query.Pod != "" {
		if err := h.checkNamed(query, incidents); err != nil {
			return nil, err
		}
	} else if query.Text != nil && len(incidents) == 0 {
		return nil, errors.New("no rejection in the text is in that namespace or on that node")
	}

	groups := map[groupKey]*Explanation{}
	var ordered []*Explanation
	for _, alike := range partition(incidents) {
		e := h.investigate(alike[0], pipeline)
		key := groupKey{alike[0].groupName(), e.Refusal.Reason, e.Refusal.Kind, e.Fate, e.Cause}
		group := groups[key]
		if group == nil {
			group, groups[key], ordered = &e, &e, append(ordered, &e)
		}
		for _, in := range alike {
			group.Pods, group.Nodes = append(group.Pods, in.pod.String()), append(group.Nodes, in.node)
		}
	}
	explanations := make([]Explanation, len(ordered))
	for i, e := range ordered {
		e.Pods, e.Nodes = sortedNames(e.Pods), slices.Compact(sortedNames(e.Nodes))
		explanations[i] = *e
	}
	slices.SortStableFunc(explanations, func(a, b Explanation) int {
		return cmp.Or(cmp.Compare(len(b.Pods), len(a.Pods)), cmp.Compare(a.Pod, b.Pod))
	})
	return explanations, nil
}

type groupKey struct {
	owner, reason string
	kind          Kind
	fate          Fate
	cause         Cause
}

func sortedNames(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// partition sorts incidents into sets that one investigation can speak for.
// Both the sets and their members start with the best documented.
func partition(incidents []*incident) (sets [][]*incident) {
	type likeness struct {
		owner, node, reason, message string
		ran                          Certainty
		resize, afterStart           bool
	}
	slices.SortStableFunc(incidents, func(a, b *incident) int {
		return cmp.Or(cmp.Compare(b.documents(), a.documents()), b.at.Compare(a.at))
	})
	index := map[likeness]int{}
	for _, in := range incidents {
		key := likeness{in.groupName(), in.node, in.refusal.Reason, in.refusal.Message, in.ran, in.resize, in.start != nil}
		if in.refusal.fate() == Evicted {
			key.message = string(in.refusal.Figures.Resource) // the rest is each pod's own usage
		}
		i, ok := index[key]
		if !ok {
			i, index[key], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[i] = append(sets[i], in)
	}
	return sets
}

// checkNamed makes sure that the query's pod exists, and in one namespace only.
func (h *history) checkNamed(query Query, incidents []*incident) error {
	wanted := podRef{namespace: query.Namespace, name: query.Pod}
	var names []string
	for _, in := range incidents {
		names = append(names, in.pod.String())
	}
	if names = slices.Compact(sortedNames(names)); len(names) > 1 {
		return fmt.Errorf("%q could be %s: give NAMESPACE/NAME", query.Pod, words.Some(names, listed))
	}
	switch pod := h.object(wanted); {
	case len(names) == 1:
		return nil
	case query.Text != nil:
		return fmt.Errorf("the text has no rejection of pod %q", wanted)
	case pod == nil:
		return fmt.Errorf("no pod %q in the state, its Events or the flight records", wanted)
	case !agree(query.Node, pod.Spec.NodeName):
		return fmt.Errorf("pod %q is on node %q, not %q", footprint.Name(pod), pod.Spec.NodeName, query.Node)
	}
	return nil
}

// listed is how many names a sentence gives.
const listed = 3
