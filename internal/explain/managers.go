package explain

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

// managers explains a refusal by the topology, CPU, memory or device manager.
func (q *inquiry) managers() {
	q.managerFigures()
	if q.refusal.Kind == KindUnhealthyDevices {
		q.absentPlugin()
	}
	if !q.quoteEvidence() {
		if q.history.inv.FactsOf(q.node).Checkpoints == nil && q.record == nil {
			q.say(Unknown, "", "what was free and who held the rest: that takes the kubelet's checkpoints and the host's topology")
			q.wantHost()
		} else if q.now != nil && q.now.Verdict == lifecycle.Admit && q.today.complete {
			q.say(Proved, "", "by the kubelet's checkpoints, the managers can place the pod now")
			q.departedHolders()
		}
		return
	}
	var state *nodestate.State
	if q.finding(q.then) != nil {
		state = q.record.State
		q.recordedAssignments(state)
	} else {
		state = q.withoutSubject(q.today.kubelet)
		q.layout(state)
	}
	q.finishedInitContainers(state)
}

func (q *inquiry) managerFigures() {
	switch f := q.refusal.Figures; {
	case f.Requested == nil:
	case q.refusal.isPartOfCore():
		q.restate("", "a container asks %d CPUs, and a core has %d: request a multiple of that", *f.Requested, *f.CPUsPerCore)
	case f.CPUsPerCore != nil:
		q.restate("", "a container asks %d CPUs, and only %d were on wholly free cores", *f.Requested, *f.Available)
	case f.Available != nil && f.Resource != "":
		q.restate("", "a container needed %d of %s, with %d free", *f.Requested, f.Resource, *f.Available)
	case f.Available != nil:
		q.restate("", "a container needed %d exclusive CPUs, with %d free", *f.Requested, *f.Available)
	}
}

func (q *inquiry) layout(state *nodestate.State) {
	if state.Facts().Machine != nil {
		q.statements[len(q.statements)-1].Layout = state
	}
}

func (q *inquiry) absentPlugin() {
	name := q.refusal.Figures.Resource
	if q.object != nil && limitsToZero(q.object, name) {
		q.say(Proved, KubeletOnlyRule, "the pod has a limit of 0 for %s, which is not the same as none: the scheduler ignores it, but the device manager wants a healthy plugin; remove the entry", name)
	}
	if q.start != nil {
		q.say(Likely, KubeletRestart, "the plugin for %s had not yet registered with the new kubelet", name)
	}
	if q.today != nil {
		allocatable, _ := q.today.kubelet.Allocatable(name)
		q.say(Proved, "", "the Node has %d of %s allocatable now", allocatable, name)
	}
}

// limitsToZero reports whether the pod names a resource, and asks for none of it.
func limitsToZero(pod *v1.Pod, name v1.ResourceName) (named bool) {
	for c := range footprint.Containers(&pod.Spec) {
		limit, ok := c.Resources.Limits[name]
		if named = named || ok; !limit.IsZero() {
			return false
		}
	}
	return named
}

// recordedAssignments names the holders in the record that have left since.
func (q *inquiry) recordedAssignments(state *nodestate.State) {
	q.layout(state)
	var left []*v1.Pod
	var names []string
	for _, pod := range state.Pods() {
		holds := slices.ContainsFunc(state.Holdings().Assignments(), func(a nodestate.Assignment) bool { return a.Pod == pod.UID })
		if why := q.since(pod); holds && why != "" {
			left, names = append(left, pod), append(names, footprint.Name(pod)+" ("+why+")")
		}
	}
	if len(left) > 0 && q.pipeline.Admit(q.record.Pod, state.NotCounting(left...)).Verdict == lifecycle.Admit {
		q.say(Proved, StillHeld, "it would have been admitted but for %s", words.Some(names, listed))
	}
}

// departedHolders names pods that were leaving and had the same kind of resource.
func (q *inquiry) departedHolders() {
	name := q.refusal.Figures.Resource
	var names []string
	for _, d := range q.today.around(q.at, q.pod) {
		if d.object == nil || d.rejected {
			continue
		}
		asked := q.today.rules.Requested(d.object, nil)
		if name != "" && asked.Of(name) > 0 || name == "" && d.object.Status.QOSClass == v1.PodQOSGuaranteed {
			names = append(names, d.ref.String()+" ("+d.role(q.at)+")")
		}
	}
	switch {
	case q.refusal.Kind == KindUnhealthyDevices || q.refusal.isPartOfCore():
		// No other pod is to blame.
	case len(names) > 0:
		q.say(Likely, StillHeld, "what it needed was held by %s", words.Some(names, listed))
	default:
		q.holderUnknown = true
		q.say(Unknown, "", "who held the rest then: no pod in the input did. It may have been deleted, and the kubelet can go on counting "+
			"its share in memory, which no checkpoint shows; if new pods fail alike, a kubelet restart clears that ('nodefit preflight' first)")
	}
}

// finishedInitContainers looks for CPUs that other pods' init containers keep,
// though no app container took them over.
func (q *inquiry) finishedInitContainers(state *nodestate.State) {
	all := state.Holdings().Assignments()
	rest := slices.Clone(all)
	var kept []string
	for _, pod := range state.Pods() {
		for c, transient := range footprint.Containers(&pod.Spec) {
			if idle := idleCPUs(all, pod, c.Name); transient && !idle.IsEmpty() {
				kept = append(kept, "init container "+c.Name+" of "+footprint.Name(pod)+" keeps CPUs "+idle.String())
				rest = slices.DeleteFunc(rest, func(a nodestate.Assignment) bool { return a.Pod == pod.UID && a.Container == c.Name })
			}
		}
	}
	if len(kept) == 0 || q.pipeline.Admit(replacement(q.object), state.WithHoldings(nodestate.Assignments(rest))).Verdict != lifecycle.Admit {
		return
	}
	certainty := Likely
	if q.record != nil {
		certainty = Proved
	}
	q.say(certainty, StillHeld, "%s even when it has finished, and with those the pod would be admitted", words.Some(kept, listed))
}

// idleCPUs returns the CPUs of a container that none of its pod's lasting containers has.
func idleCPUs(all []nodestate.Assignment, pod *v1.Pod, container string) cpuset.CPUSet {
	of := func(name string) cpuset.CPUSet {
		if i := slices.IndexFunc(all, func(a nodestate.Assignment) bool { return a.Pod == pod.UID && a.Container == name }); i >= 0 {
			return cpuset.New(all[i].CPUs...)
		}
		return cpuset.New()
	}
	idle := of(container)
	for c, transient := range footprint.Containers(&pod.Spec) {
		if !transient {
			idle = idle.Difference(of(c.Name))
		}
	}
	return idle
}
