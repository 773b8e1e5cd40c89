package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// Query says which refusals to explain. The zero value asks for all.
type Query struct {
	// Namespace, Pod, Owner and Node each narrow the question unless empty. Owner is Kind/name.
	Namespace, Pod, Owner, Node string
	// Since leaves out the refusals that are known to be older.
	Since time.Time
	// Text, if set, takes the state's place as the list of refusals.
	Text *Text
	// InputNamed says that the user chose the state, and so means Text to be about it.
	InputNamed bool
	// ToFit, if set, returns a tested change with which a node admits a pod, or "".
	ToFit func(*v1.Pod, *nodestate.State) string
}

func (q Query) covers(pod podRef, node string) bool {
	return (q.Pod == "" || q.Pod == pod.name) && agree(q.Namespace, pod.namespace) && sameHost(node, q.Node)
}

func (q Query) owns(controller, owner string) bool {
	return q.Owner == "" || q.Owner == controller || q.Owner == owner
}

// podsIn returns the state's pods that the query is about.
func (h *history) podsIn(query Query) (pods []*v1.Pod) {
	for _, pod := range h.inv.Objects.Pods {
		if !query.covers(refOf(pod), pod.Spec.NodeName) {
			continue
		}
		controller := controllerOf(pod)
		if owner, _ := h.ownerOf(pod.Namespace, controller, pod); query.owns(controller, owner) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Mentions reports whether the input or the text, which may be nil, has a pod of that name.
func Mentions(inv *inventory.Inventory, text *Text, namespace, name string) bool {
	h, query := newHistory(inv, text), Query{Namespace: namespace, Pod: name}
	named := func(s sighting) bool { return s.pod.namespace == namespace && s.pod.name == name }
	return len(h.podsIn(query)) > 0 || len(h.incidents(query)) > 0 || text != nil && slices.ContainsFunc(text.sightings, named)
}

// checkSubject makes sure that what the query names exists, and a pod in one namespace only.
func (h *history) checkSubject(query Query, incidents []*incident) error {
	wanted := podRef{namespace: query.Namespace, name: query.Pod}
	var names []string
	for _, in := range incidents {
		names = append(names, in.pod.String())
	}
	switch names = slices.Compact(sortedNames(names)); {
	case query.Pod != "" && len(names) > 1:
		return fmt.Errorf("%q could be %s: give NAMESPACE/NAME", query.Pod, words.Some(names, listed))
	case len(incidents) > 0:
	case query.Text != nil && query.Pod != "":
		return fmt.Errorf("the text has no rejection of pod %q", wanted)
	case query.Text != nil:
		return errors.New("no rejection in the text is of that namespace, owner or node")
	case len(h.podsIn(query)) > 0 || h.whyIncomplete(query.Namespace, query.Node) != "":
	case query.Pod != "":
		if pod := h.object(wanted); pod != nil {
			return fmt.Errorf("pod %q is on node %q, not %q", footprint.Name(pod), pod.Spec.NodeName, query.Node)
		}
		return fmt.Errorf("no pod %q in the state, its Events or the flight records", wanted)
	case query.Owner != "" && !h.hasWorkload(query.Namespace, query.Owner):
		return fmt.Errorf("no %s in the state, and no pod of it", podRef{namespace: query.Namespace, name: query.Owner})
	}
	return nil
}

// Unseen says why a refusal that the query asks for could be missing from the
// input, or returns "".
func Unseen(inv *inventory.Inventory, query Query) string {
	h := newHistory(inv, nil)
	pods := h.podsIn(query)
	if i := slices.IndexFunc(pods, awaitsKubelet); i >= 0 && (query.Pod != "" || query.Owner != "") {
		return fmt.Sprintf("%s is bound to %s, whose kubelet has not reported on it yet", footprint.Name(pods[i]), pods[i].Spec.NodeName)
	}
	if query.Text != nil || query.Pod != "" && len(pods) > 0 {
		return ""
	}
	w, _ := h.workload(query.Namespace, query.Owner)
	if kind := kindOf(query.Owner); (kind == "StatefulSet" || kind == "DaemonSet") && len(inv.Objects.Events) == 0 && len(pods) < int(ptr.Deref(w.wants, 1)) {
		return "a " + kind + " deletes its refused pods, and the input has no Events to show them"
	}
	if why := h.whyIncomplete(query.Namespace, query.Node); why != "" || len(inv.Objects.Pods) > 0 || inv.PodsOf != "" {
		return why
	}
	return "the input has no pod's status"
}

// whyIncomplete says why pods of a namespace and node may be missing, or returns
// "". Either may be empty, for any.
func (h *history) whyIncomplete(namespace, node string) string {
	if namespace != "" && namespace == h.inv.PodsOf {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(h.inv.Facts)) {
		failures := h.inv.Facts[name].Unreadable
		if why := cmp.Or(failures[nodestate.SourcePods], failures[nodestate.SourceNode]); why != "" && agree(node, name) {
			return why
		}
	}
	if len(h.inv.Objects.Pods) == 0 && h.inv.PodsUnlisted || h.inv.HasAllPods(node) && !h.inv.Notes.Has(note.PodsUnread) {
		return ""
	}
	return strings.Join(h.inv.NotesOn(node).Of(note.Gap).Texts(), "; ")
}
