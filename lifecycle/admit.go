package lifecycle

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// Admit judges a pod that arrives on the node. If state already counts a pod
// with the same UID, that one does not stand in its way. A pod that no API server
// has stored is judged with its limits in the place of missing requests, and a
// mirror pod as its static pod.
func (p *Pipeline) Admit(pod *v1.Pod, state *nodestate.State) Decision {
	if pod == nil {
		return noPod()
	}
	state = orNoNode(state)
	pod = state.KubeletPod(footprint.AsStored(pod))
	if state.Pod(pod.UID) != nil {
		state = state.NotCounting(pod)
	}
	return p.decide(predicates.Input{Pod: pod, State: state, Operation: predicates.Add})
}

func (p *Pipeline) decide(in predicates.Input) Decision {
	p = p.orStock()
	in.Accepted = p.accepted
	d := p.runChain(in)
	if profileOf(in.State).StandsIn() {
		p.doubtRelease(&d, in)
	}
	return d
}

func (p *Pipeline) runChain(in predicates.Input) Decision {
	d := p.begin(in)

	d.run(p.stage(early), in)
	refusal := first(d.Findings, predicates.Rejection)

	fitStart := len(d.Findings)
	in.State = withAssignedDevices(in.State, d.Placement())
	// Nothing is known of a later Node, but a second copy has its OS label as it was.
	d.runFit(p.stage(fit), in, func() *v1.Node { return in.State.Node() })
	fitRefusal, victims := d.settleFit(fitStart, in)
	if refusal < 0 {
		refusal, d.Preempts = fitRefusal, victims
	}

	d.run(p.stage(late), in)
	if refusal < 0 {
		refusal = first(d.Findings, predicates.Rejection)
	}
	if refusal >= 0 && in.Operation == predicates.Resize && profileOf(in.State).Does(release.RanksRefusals) {
		refusal = d.hardestOfHandlers(fitRefusal)
	}
	p.conclude(&d, refusal)
	return d
}

func (p *Pipeline) begin(in predicates.Input) Decision {
	return Decision{Pod: in.Pod, Findings: p.inputFindings(in.Pod, in.State), steps: p.steps, applied: make([]bool, 0, len(p.steps))}
}

func (d *Decision) run(steps []step, in predicates.Input) {
	for i := range steps {
		outcome, findings := steps[i].Evaluate(in)
		d.applied = append(d.applied, outcome != predicates.OutcomeNotApplicable)
		if len(findings) > 0 {
			d.Findings = append(d.Findings, findings...)
		}
	}
}

// conclude sets the verdict. refusal indexes the findings, or is negative.
func (p *Pipeline) conclude(d *Decision, refusal int) {
	assumed := func(f predicates.Finding) bool {
		return f.Severity == predicates.Assumption && !p.accepted.Has(f.Code())
	}
	switch {
	case refusal >= 0:
		d.Verdict, d.Refusal = Reject, &d.Findings[refusal]
	case first(d.Findings, predicates.Unknown) >= 0, p.strict && slices.ContainsFunc(d.Findings, assumed):
		d.Verdict = Unknown
	default:
		d.Verdict = Admit
	}
}

func profileOf(state *nodestate.State) release.Profile { return release.Profile(state.Release()) }
