package explain

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
)

// incidentIndex matches each sighting with the incident that it belongs to.
type incidentIndex struct {
	*history
	all    []*incident
	byName map[string][]*incident
	byUID  map[types.UID]*incident
}

func (x *incidentIndex) add(s sighting) *incident {
	var namesake *v1.Pod
	if stored := x.object(s.pod); stored != nil && s.isOf(stored) {
		s.object, s.pod, s.node = stored, refOf(stored), cmp.Or(stored.Spec.NodeName, s.node)
	} else {
		namesake = stored
	}
	in := x.find(s, namesake)
	if in == nil {
		in = &incident{sighting: s, namesake: namesake}
		x.all, x.byName[s.pod.name] = append(x.all, in), append(x.byName[s.pod.name], in)
	}
	in.merge(s)
	x.byUID[in.pod.uid] = in
	return in
}

func (x *incidentIndex) find(s sighting, namesake *v1.Pod) *incident {
	if in := x.byUID[s.pod.uid]; s.pod.uid != "" && in != nil && in.pod.mayBe(s.pod) {
		return in
	}
	named := x.byName[s.pod.name]
	for _, in := range named[max(len(named)-maxNamesakes, 0):] {
		if in.pod.mayBe(s.pod) && (s.pod.name != "" || in.refusal.repeats(s.refusal)) && (namesake == nil || in.object != namesake) {
			return in
		}
	}
	return nil
}

func (x *incidentIndex) addRecord(record *inventory.Rejection) {
	refusal, _ := decode(record.Reason, record.Message)
	x.add(sighting{pod: refOf(record.Pod), node: record.State.Node().Name, refusal: refusal, at: record.Time}).record = record
}

// addText ties the text to the state by a pod's name, or else by the kubelet's words.
func (x *incidentIndex) addText(query Query) {
	inState := byWords(x.all)
	add := func(s sighting) {
		s.pod.namespace, s.foreign = cmp.Or(s.pod.namespace, query.Namespace), query.Pod == ""
		in := x.add(s)
		in.inText, in.node = true, cmp.Or(in.node, query.Node)
	}
	var nameless []sighting
	for _, s := range query.Text.sightings {
		if s.pod.name = cmp.Or(s.pod.name, query.Pod); s.pod.name == "" {
			nameless = append(nameless, s)
		} else {
			add(s)
		}
	}
	named := byWords(slices.DeleteFunc(slices.Clone(x.all), func(in *incident) bool { return !in.inText }))
	taken := map[wording]bool{}
	for _, s := range nameless {
		said := wording{s.refusal.Reason, s.refusal.Message}
		// Only a message's figures are rare enough to point into a cluster that nobody named.
		mayBeInState := query.InputNamed || s.refusal.Figures.Requested != nil
		if taken[said] = taken[said] || len(named[said]) > 0 || lend(s, named[wording{reason: said.reason}]) || mayBeInState && adopt(s, inState[said], query); !taken[said] {
			add(s)
		}
	}
}

type wording struct{ reason, message string }

// byWords lists each incident under its message, and under its reason alone.
func byWords(incidents []*incident) map[wording][]*incident {
	index := map[wording][]*incident{}
	for _, in := range incidents {
		for _, message := range slices.Compact([]string{in.refusal.Message, ""}) {
			key := wording{in.refusal.Reason, message}
			index[key] = append(index[key], in)
		}
	}
	return index
}

// lend gives a message to a pod that the text lists with only its reason, as a table does.
func lend(s sighting, sameReason []*incident) bool {
	for _, in := range sameReason[:min(len(sameReason), maxNamesakes)] {
		if in.refusal.Message == "" {
			in.merge(s)
			in.guessedPod = len(sameReason) > 1
			return true
		}
	}
	return false
}

// adopt takes a message for that of the state's pods which were refused in the same words.
func adopt(s sighting, sameWords []*incident, query Query) (found bool) {
	for _, in := range sameWords {
		if query.covers(in.pod, in.node) && sameHost(s.node, in.node) {
			in.inText, in.guessedPod, found = true, true, true
		}
	}
	return found
}

// probableNode returns the node of a refusal that names none, and the clue to it.
func (h *history) probableNode(refusal Refusal, query Query) (node, clue string) {
	nodes, stated := h.inv.Objects.Nodes, refusal.Figures
	if h.inv.LocalNode != "" {
		return h.inv.LocalNode, "its files were given"
	} else if !query.InputNamed || len(nodes) != 1 || stated.Allocatable == nil {
		return "", ""
	}
	if allocatable, ok := nodes[0].Status.Allocatable[stated.Resource]; !ok || footprint.Amount(stated.Resource, allocatable) != *stated.Allocatable {
		return "", ""
	}
	return nodes[0].Name, "it is the only one in the state, and has the capacity in the message"
}
