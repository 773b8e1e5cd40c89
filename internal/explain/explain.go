package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

// Query says which refusals to explain. The zero value asks for all.
type Query struct {
	// Namespace, Pod and Node each narrow the question unless empty.
	Namespace, Pod, Node string
	// Text, if set, takes the state's place as the list of refusals.
	Text *Text
}

// Explain returns one Explanation for each group of refusals with the same
// owner, cause and outlook, the largest group first.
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

	// A group's first incident is its example, so the best documented lead.
	slices.SortStableFunc(incidents, func(a, b *incident) int {
		return cmp.Or(cmp.Compare(b.documents(), a.documents()), b.at.Compare(a.at))
	})
	index := map[groupKey]int{}
	var groups []Explanation
	for _, in := range incidents {
		e := h.investigate(in, pipeline)
		key := groupKey{in.groupName(), e.Refusal.Reason, e.Refusal.Kind, e.Fate, e.Cause, e.Certainty, e.Retry.Answer, e.Loop.Answer}
		i, ok := index[key]
		if !ok {
			i, index[key], groups = len(groups), len(groups), append(groups, e)
		}
		groups[i].Pods, groups[i].Nodes = append(groups[i].Pods, e.Pod), append(groups[i].Nodes, e.Node)
	}
	for i := range groups {
		e := &groups[i]
		e.Pods, e.Nodes = sortedNames(e.Pods), slices.Compact(sortedNames(e.Nodes))
	}
	slices.SortStableFunc(groups, func(a, b Explanation) int {
		return cmp.Or(cmp.Compare(len(b.Pods), len(a.Pods)), cmp.Compare(a.Pod, b.Pod))
	})
	return groups, nil
}

// groupKey holds every answer that an Explanation gives for its whole group.
type groupKey struct {
	owner, reason string
	kind          Kind
	fate          Fate
	cause         Cause
	certainty     Certainty
	retry, loop   Answer
}

func sortedNames(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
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
	case pod == nil && h.unread(query.Node) != "":
		return nil // it may well exist
	case pod == nil:
		return fmt.Errorf("no pod %q in the state, its Events or the flight records", wanted)
	case !agree(query.Node, pod.Spec.NodeName):
		return fmt.Errorf("pod %q is on node %q, not %q", footprint.Name(pod), pod.Spec.NodeName, query.Node)
	}
	return nil
}

// Unseen says why a refusal that the query asks for could be missing from the
// input, or returns "".
func Unseen(inv *inventory.Inventory, query Query) string {
	h, node := newHistory(inv, nil), query.Node
	if pod := h.object(podRef{namespace: query.Namespace, name: query.Pod}); pod != nil {
		node = cmp.Or(pod.Spec.NodeName, node)
	}
	if why := h.unread(node); why != "" || len(inv.Objects.Pods) > 0 {
		return why
	}
	return "the input has no pod's status"
}

// unread says why the pods of a node, or of any for "", could not be read, or returns "".
func (h *history) unread(node string) string {
	for _, name := range slices.Sorted(maps.Keys(h.inv.Facts)) {
		failures := h.inv.Facts[name].Unreadable
		if why := cmp.Or(failures[nodestate.SourcePods], failures[nodestate.SourceNode]); why != "" && agree(node, name) {
			return why
		}
	}
	return ""
}

// listed is how many names a sentence gives.
const listed = 3
