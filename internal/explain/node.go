package explain

import (
	"slices"
	"sort"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/scheduler"
	"github.com/nodefit/nodefit/nodestate"
)

// nodeHistory is a node as it is today, with the pods that have left it.
type nodeHistory struct {
	kubelet, scheduler *nodestate.State
	rules              footprint.Rules
	// complete is false if some of its pods may be missing from the input.
	complete bool
	// nextInLoop holds the bound replacements of refused pods, which the states leave out.
	nextInLoop []*v1.Pod
	// active holds the API's unfinished pods by namespace/name.
	active map[string]*v1.Pod
	// departed is in order of departure. Of those, undated left at an unknown
	// time. The others that had run are finished if the state has them, and else deleted.
	departed, undated, finished, deleted []departure
	// deletedBy is filled on demand.
	deletedBy map[v1.ResourceName]deletedPods
}

// departure is a pod that no longer counts against the node.
type departure struct {
	ref podRef
	// object is nil for a deleted pod, which only Events name.
	object *v1.Pod
	// like is the object, or else a pod that probably had the same spec, or nil.
	like *v1.Pod
	// came and went are zero if unknown.
	came, went time.Time
	rejected   bool
}

// node returns nil for a node whose Node is not known.
func (h *history) node(name string) *nodeHistory {
	if n, ok := h.nodes[name]; ok {
		return n
	}
	node, facts := h.inv.Node(name), h.inv.FactsOf(name)
	// With nothing else to go by, the inventory takes a record for the present.
	recorded := slices.ContainsFunc(h.inv.Rejections, func(r inventory.Rejection) bool { return r.State.Node() == node })
	if node == nil || recorded || facts.Unreadable[nodestate.SourceNode] != "" {
		h.nodes[name] = nil
		return nil
	}
	facts.EnforcesWorkloadCapacity = facts.EnforcesWorkloadCapacity || slices.ContainsFunc(h.inv.Rejections, func(r inventory.Rejection) bool {
		return r.State.Node().Name == name && r.State.Facts().EnforcesWorkloadCapacity
	})
	pods, nextInLoop := splitNextInLoop(h.podsOn[name])
	n := &nodeHistory{kubelet: nodestate.New(node, pods, facts), scheduler: scheduler.NewState(node, pods, facts), active: map[string]*v1.Pod{}}
	n.rules, n.departed, n.complete = rulesOf(n.kubelet), h.deletedFrom(name), h.inv.HasAllPods(name)
	n.nextInLoop, n.deletedBy = nextInLoop, map[v1.ResourceName]deletedPods{}
	for _, pod := range nextInLoop {
		n.departed = append(n.departed, departure{ref: refOf(pod), object: pod, like: pod, came: arrival(pod), rejected: true})
	}
	for _, pod := range pods {
		if footprint.IsFinished(pod) {
			n.departed = append(n.departed, departureOf(pod))
		} else {
			n.active[footprint.Name(pod)] = pod
		}
	}
	slices.SortStableFunc(n.departed, byDeparture)
	for _, d := range n.departed {
		switch {
		case d.went.IsZero():
			n.undated = append(n.undated, d)
		case d.rejected:
		case d.object != nil:
			n.finished = append(n.finished, d)
		default:
			n.deleted = append(n.deleted, d)
		}
	}
	h.nodes[name] = n
	return n
}

// splitNextInLoop sets apart the bound replacements of refused pods. While a
// controller loops there is nearly always one, and it holds nothing.
func splitNextInLoop(all []*v1.Pod) (others, next []*v1.Pod) {
	refused := map[workloadRef]bool{}
	for _, pod := range all {
		if controller := controllerOf(pod); controller != "" && footprint.IsFinished(pod) && departureOf(pod).rejected {
			refused[workloadRef{pod.Namespace, controller}] = true
		}
	}
	for _, pod := range all {
		if awaitsKubelet(pod) && refused[workloadRef{pod.Namespace, controllerOf(pod)}] {
			next = append(next, pod)
		} else {
			others = append(others, pod)
		}
	}
	return others, next
}

func rulesOf(state *nodestate.State) footprint.Rules {
	return footprint.RulesOf(release.Profile(state.Release()))
}

func departureOf(pod *v1.Pod) departure {
	d := departure{ref: refOf(pod), object: pod, like: pod, came: arrival(pod)}
	if s, ok := sightingIn(pod); ok && s.refusal.fate() == Rejected && !ranContainers(pod) {
		d.rejected, d.went = true, d.came
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := status.State.Terminated; end != nil && end.FinishedAt.After(d.went) {
			d.went = end.FinishedAt.Time
		}
	}
	return d
}

// arrival returns when the kubelet first took the pod in hand, as near as is known.
func arrival(pod *v1.Pod) time.Time {
	if start := pod.Status.StartTime; start != nil {
		return start.Time
	}
	return pod.CreationTimestamp.Time
}

// deletedFrom returns the pods that Events place on a node and the state lacks.
func (h *history) deletedFrom(node string) (deleted []departure) {
	index := map[podRef]int{}
	for _, e := range h.eventsOn[node] {
		if h.object(e.pod) != nil {
			continue
		}
		i, ok := index[e.pod]
		if !ok {
			i, index[e.pod], deleted = len(deleted), len(deleted), append(deleted, departure{ref: e.pod, like: h.sibling(e.pod)})
		}
		d := &deleted[i]
		s, refused := e.sighting()
		d.rejected = d.rejected || refused && !s.resize && s.refusal.fate() == Rejected
		switch {
		case !onCalendar(e.at):
		case e.reason == eventScheduled:
			d.came = e.at
		case (refused || e.reason == eventKilling) && e.at.After(d.went):
			d.went = e.at
		}
	}
	return deleted
}

const (
	// lingering is how long a kubelet may go on counting a pod whose containers
	// have ended or been told to.
	lingering = time.Minute
	// maxNearby bounds the pods that are tried as an explanation.
	maxNearby = 24
)

// around returns the departed pods that the kubelet may have counted at a time,
// those that left nearest to it first. For a zero time they are the latest.
// A long log names thousands of pods that were deleted later, so of those it
// returns only the ones that the caller has picked.
func (n *nodeHistory) around(at time.Time, subject podRef, deletedLater ...departure) (near []departure) {
	take := func(list []departure, keep func(departure) bool) {
		for _, d := range slices.Backward(list) {
			if len(near) == maxNearby || !keep(d) {
				return
			}
			if !subject.mayBe(d.ref) && (at.IsZero() || d.came.Sub(at) <= clockSlack) {
				near = append(near, d)
			}
		}
	}
	always := func(departure) bool { return true }
	if at.IsZero() {
		take(n.departed, always)
		return near
	}
	take(n.departed[:goneBy(n.departed, at)], func(d departure) bool { return at.Sub(d.went) <= lingering })
	take(n.undated, always)
	later := slices.AppendSeq(slices.Clone(deletedLater), goneAfter(n.finished, at, subject))
	slices.SortStableFunc(later, byDeparture)
	return append(near, later...)
}

func byDeparture(a, b departure) int { return a.went.Compare(b.went) }

// goneBy counts the departures up to a time.
func goneBy(list []departure, at time.Time) int {
	return sort.Search(len(list), func(i int) bool { return list[i].went.Sub(at) > clockSlack })
}

// outlived reports whether the pod was surely still running at a time.
func (d departure) outlived(at time.Time) bool {
	return d.object != nil && !at.IsZero() && d.went.Sub(at) > clockSlack && at.Sub(d.came) > clockSlack
}

// role says what the pod was doing at a time.
func (d departure) role(at time.Time) string {
	switch {
	case d.rejected && d.object == nil:
		return "just rejected, since deleted"
	case d.rejected && awaitsKubelet(d.object):
		return "bound, with no verdict yet"
	case d.rejected:
		return "just rejected"
	case d.object == nil:
		return "deleted, but still named in Events"
	case d.outlived(at):
		return "still running then, finished since"
	}
	return "finishing"
}

// hiddenStatic reports whether a counted pod is static and had no mirror pod at a time.
func (n *nodeHistory) hiddenStatic(pod *v1.Pod, at time.Time) bool {
	if !footprint.IsStatic(pod) || !n.complete {
		return false
	}
	mirror := n.active[footprint.Name(pod)]
	return mirror == nil || !at.IsZero() && !mirror.CreationTimestamp.Time.Before(at.Add(-clockSlack))
}
