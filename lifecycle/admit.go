package lifecycle

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// Admit judges a pod that arrives on the node. If state already counts a pod
// with the same UID, that one does not stand in its way. A pod that no API server
// has stored is judged with its limits in the place of missing requests.
func (p *Pipeline) Admit(pod *v1.Pod, state *nodestate.State) Decision {
	if pod == nil {
		return noPod()
	}
	pod, state = footprint.AsStored(pod), orNoNode(state)
	if state.Pod(pod.UID) != nil {
		state = state.Without(pod)
	}
	return p.decide(predicates.Input{Pod: pod, State: state, Operation: predicates.Add})
}

func (p *Pipeline) decide(in predicates.Input) Decision {
	p = p.orStock()
	in.Accepted = p.accepted
	profile := profileOf(in.State)
	d := Decision{Pod: in.Pod, pipeline: p, applied: make([]bool, 0, len(p.early)+len(p.fit)+len(p.late))}
	d.Findings = p.inputFindings(in.Pod, in.State, profile)

	d.run(p.early, in)
	refusal := first(d.Findings, predicates.Rejection)

	fitStart := len(d.Findings)
	in.State = withAssignedDevices(in.State, d.Placement())
	d.runFit(p.fit, in, profile)
	fitRefusal, victims := d.settleFit(fitStart, in, profile)
	if refusal < 0 {
		refusal, d.Preempts = fitRefusal, victims
	}

	d.run(p.late, in)
	if refusal < 0 {
		refusal = first(d.Findings, predicates.Rejection)
	}
	d.conclude(refusal)
	return d
}

func (d *Decision) run(checks []predicates.Check, in predicates.Input) {
	for i := range checks {
		outcome, findings := checks[i].Evaluate(in)
		d.applied = append(d.applied, outcome != predicates.NotApplicable)
		if len(findings) > 0 {
			d.Findings = append(d.Findings, findings...)
		}
	}
}

// runFit runs the fit checks on the Node as the kubelet has it by then: with
// the OS label put right. If only affinity fails, the kubelet fetches the Node
// again, and that copy has the label as it was.
func (d *Decision) runFit(checks []predicates.Check, in predicates.Input, profile release.Profile) {
	node, os := in.State.Node(), string(in.State.OS())
	if len(node.Labels) == 0 || node.Labels[v1.LabelOSStable] == os {
		d.run(checks, in)
		return
	}
	relabelled := *node
	relabelled.Labels = maps.Clone(node.Labels)
	relabelled.Labels[v1.LabelOSStable] = os
	corrected := in
	corrected.State = in.State.WithNode(&relabelled)

	before := *d
	d.run(checks, corrected)
	rejected := slices.DeleteFunc(slices.Clone(d.Findings[len(before.Findings):]), func(f predicates.Finding) bool { return f.Severity != predicates.Rejection })
	if len(rejected) == 1 && rejected[0].Check == predicates.NodeAffinity.Name && profile.Does(release.RefetchesNode) {
		*d = before
		d.run(checks, in)
	}
}

// conclude sets the verdict. refusal indexes the findings, or is negative.
func (d *Decision) conclude(refusal int) {
	assumed := func(f predicates.Finding) bool {
		return f.Severity == predicates.Assumption && !d.pipeline.accepted.Has(f.Code())
	}
	switch {
	case d.pipeline.strict && slices.ContainsFunc(d.Findings, assumed):
		d.Verdict = Unknown
	case refusal >= 0:
		d.Verdict, d.Refusal = Reject, &d.Findings[refusal]
	case first(d.Findings, predicates.Unknown) >= 0:
		d.Verdict = Unknown
	default:
		d.Verdict = Admit
	}
}

func profileOf(state *nodestate.State) release.Profile {
	return release.For(state.KubeletVersion(), state.Facts().FeatureGates)
}
