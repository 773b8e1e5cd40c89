package explain

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/inventory"
)

// history indexes all that is known of the past.
type history struct {
	inv *inventory.Inventory
	// pods and events are by pod name, whatever the namespace.
	pods   map[string][]*v1.Pod
	events map[string][]event
	// stored holds the refusals in the state's Events.
	stored []sighting
	// starts are the kubelet's, by the state and by the text.
	starts, textStarts []event
	static             sets.Set[podRef]
	// oneNode says that the pods of other nodes may not have been asked for.
	oneNode bool

	podsOn   map[string][]*v1.Pod
	eventsOn map[string][]event
	// These are filled on demand. siblings holds one pod of each family.
	owned     map[workloadRef][]*v1.Pod
	siblings  map[string]*v1.Pod
	workloads map[workloadRef]workload
	nodes     map[string]*nodeHistory
}

func newHistory(inv *inventory.Inventory, text *Text) *history {
	h := &history{
		inv: inv, pods: map[string][]*v1.Pod{}, events: map[string][]event{},
		podsOn: inv.PodsByNode(), eventsOn: map[string][]event{}, nodes: map[string]*nodeHistory{},
	}
	for _, pod := range inv.Objects.Pods {
		h.pods[pod.Name] = append(h.pods[pod.Name], pod)
	}
	for _, stored := range inv.Objects.Events {
		e := eventOf(stored)
		h.add(e, &h.starts)
		// A pod's condition says better whether its resize is still pending.
		if s, ok := e.sighting(); ok && s.pod.name != "" && !s.resize {
			h.stored = append(h.stored, s)
		}
	}
	if text != nil {
		for _, e := range text.events {
			h.add(e, &h.textStarts)
		}
		h.static = sets.New(text.static...)
	}
	return h
}

func (h *history) add(e event, starts *[]event) {
	if e.isKubeletStart() {
		*starts = append(*starts, e)
	} else if e.pod.name != "" {
		e.node = cmp.Or(e.assignedNode(), e.node)
		h.events[e.pod.name] = append(h.events[e.pod.name], e)
		h.eventsOn[e.node] = append(h.eventsOn[e.node], e)
	}
}

// object returns the first pod of the state that ref may name, or nil.
func (h *history) object(ref podRef) *v1.Pod {
	for _, pod := range h.pods[ref.name] {
		if ref.mayBe(refOf(pod)) || pod.Namespace == ref.namespace && pod.Annotations[v1.MirrorPodAnnotationKey] == string(ref.uid) {
			return pod
		}
	}
	return nil
}

// maxNamesakes bounds a search among things of one name, of which a StatefulSet
// in a loop leaves thousands.
const maxNamesakes = 500

// latestEvent returns the refused pod's latest event with the given reason, or nil.
func (h *history) latestEvent(in *incident, reason string) *event {
	events := h.events[in.pod.name]
	events = events[max(len(events)-maxNamesakes, 0):]
	for i, e := range slices.Backward(events) {
		ofNamesake := in.namesake != nil && e.pod.uid != "" && e.pod.uid == in.namesake.UID
		if e.reason == reason && in.pod.mayBe(e.pod) && !ofNamesake {
			return &events[i]
		}
	}
	return nil
}

// sibling returns a pod that probably has the same spec as the one named, or nil.
func (h *history) sibling(ref podRef) *v1.Pod {
	if h.siblings == nil {
		h.siblings = map[string]*v1.Pod{}
		for _, pod := range h.inv.Objects.Pods {
			h.siblings[refOf(pod).family()] = pod
		}
	}
	return h.siblings[ref.family()]
}

// startWindow is how long a new kubelet may take to hear of its pods, labels
// and device plugins.
const startWindow = 2 * time.Minute

// kubeletStart is a start of the kubelet shortly before a refusal.
type kubeletStart struct {
	event
	before time.Duration
	// rough says that the pod's start time stood in for the time of the refusal.
	rough bool
}

// startOf goes by the incident's time, unless only the text's clock has an exact one.
func (h *history) startOf(in *incident) *kubeletStart {
	byText, start := h.startBefore(in.node, in.textTime), h.startBefore(in.node, in.at)
	if start == nil || in.roughTime && byText != nil {
		return byText
	}
	start.rough = in.roughTime
	return start
}

func (h *history) startBefore(node string, at time.Time) (latest *kubeletStart) {
	if at.IsZero() {
		return nil
	}
	consider := func(start event) {
		if before := at.Sub(start.at); before > -time.Second && before <= startWindow && (latest == nil || before < latest.before) {
			latest = &kubeletStart{event: start, before: max(before, 0)}
		}
	}
	for _, start := range h.starts {
		if start.node == node {
			consider(start)
		}
	}
	for _, start := range h.textStarts {
		if sameHost(start.node, node) {
			consider(start)
		}
	}
	return latest
}

// listsAllOf reports whether no pod of a namespace can be missing from a node.
func (h *history) listsAllOf(namespace, node string) bool {
	return namespace != "" && namespace == h.inv.PodsOf || h.inv.HasAllPods(node)
}
