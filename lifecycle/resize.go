package lifecycle

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

// Resize judges an in-place resize. desired is a pod that state counts, by UID
// or else by name, with its new resources. A refusal leaves the pod running as
// it was, and the Decision's Resize says whether the kubelet will try again.
func (p *Pipeline) Resize(desired *v1.Pod, state *nodestate.State) Decision {
	if desired == nil {
		return noPod()
	}
	p, desired, state = p.orStock(), footprint.AsStored(desired), orNoNode(state)
	allocated := findPod(state, desired)
	if allocated == nil {
		return p.undecidedResize(desired, note.Note{Text: footprint.Name(desired) + " is not running on " + state.Node().Name + ", so there is nothing to resize"})
	}
	if desired.UID != allocated.UID {
		same := *desired
		same.UID = allocated.UID
		desired = &same
	}
	d := p.resize(desired, allocated, state)
	d.resizes = true
	return d
}

func (p *Pipeline) resize(desired, allocated *v1.Pod, state *nodestate.State) Decision {
	switch tracked, untracked := footprint.Resized(allocated, desired, profileOf(state)); {
	case !tracked && untracked:
		return p.undecidedResize(desired, note.Newf(note.Unmodelled, "with its feature gates, this kubelet keeps no allocation for what the resize changes, so it neither judges nor applies it"))
	case !tracked:
		return Decision{Pod: desired, Verdict: Admit, Resize: Accepted, Findings: []predicates.Finding{resizeFinding(predicates.Info, predicates.Note{Text: "the pod already has these resources"})}}
	}
	d := p.decide(predicates.Input{Pod: desired, State: state.NotCounting(allocated), Operation: predicates.Resize, Allocated: allocated})
	switch {
	case d.Verdict == Admit:
		d.Resize = Accepted
	case d.Reason() == v1.PodReasonInfeasible,
		d.Verdict == Reject && profileOf(state).Does(release.RanksRefusals) && d.stepOf(d.Refusal).hardness == infeasible:
		d.Resize = Infeasible
	case d.Verdict == Reject:
		d.Resize = Deferred
	}
	return d
}

func findPod(state *nodestate.State, wanted *v1.Pod) *v1.Pod {
	if pod := state.Pod(wanted.UID); pod != nil {
		return pod
	}
	pods := state.Pods()
	if i := slices.IndexFunc(pods, func(pod *v1.Pod) bool { return pod.Name == wanted.Name && pod.Namespace == wanted.Namespace }); i >= 0 {
		return pods[i]
	}
	return nil
}

func (p *Pipeline) undecidedResize(pod *v1.Pod, why note.Note) Decision {
	findings := []predicates.Finding{resizeFinding(predicates.Unknown, why).Accepting(p.accepted)}
	if p.accepted.Has(why.Code) {
		return Decision{Pod: pod, Verdict: Admit, Resize: Accepted, Findings: findings}
	}
	return Decision{Pod: pod, Verdict: Unknown, Findings: findings}
}

func resizeFinding(severity predicates.Severity, evidence predicates.Evidence) predicates.Finding {
	return predicates.Finding{Check: predicates.ResizeFeasibility.Name(), Severity: severity, Evidence: evidence}
}
