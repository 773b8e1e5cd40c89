package explain

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/inventory"
)

// history indexes all that is known of the past.
type history struct {
	inv *inventory.Inventory
	// pods and events are by pod name, whatever the namespace.
	pods   map[string][]*v1.Pod
	events map[string][]happening
	// stored holds the refusals in the state's Events.
	stored []sighting
	starts []happening

	podsOn   map[string][]*v1.Pod
	eventsOn map[string][]happening
	// siblings holds one pod of each family. It, workloads and nodes are filled on demand.
	siblings  map[string]*v1.Pod
	workloads map[workloadRef]workload
	nodes     map[string]*nodeHistory
}

func newHistory(inv *inventory.Inventory, text *Text) *history {
	h := &history{
		inv: inv, pods: map[string][]*v1.Pod{}, events: map[string][]happening{},
		podsOn: inv.PodsByNode(), eventsOn: map[string][]happening{}, nodes: map[string]*nodeHistory{},
	}
	for _, pod := range inv.Objects.Pods {
		h.pods[pod.Name] = append(h.pods[pod.Name], pod)
	}
	for _, event := range inv.Objects.Events {
		e := happeningOf(event)
		h.add(e)
		// A pod's condition says better whether its resize is still pending.
		if s, ok := e.sighting(); ok && s.pod.name != "" && !s.resize {
			h.stored = append(h.stored, s)
		}
	}
	if text != nil {
		for _, e := range text.happenings {
			h.add(e)
		}
	}
	return h
}

func (h *history) add(e happening) {
	if e.isKubeletStart() {
		h.starts = append(h.starts, e)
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

// event returns the refused pod's latest event with the given reason, or nil.
func (h *history) event(in *incident, reason string) *happening {
	events := h.events[in.pod.name]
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
	happening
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
	for _, start := range h.starts {
		before := at.Sub(start.at)
		if agree(node, start.node) && before > -time.Second && before <= startWindow && (latest == nil || before < latest.before) {
			latest = &kubeletStart{happening: start, before: max(before, 0)}
		}
	}
	return latest
}
