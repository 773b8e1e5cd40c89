package lifecycle

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/predicates"
)

// PreemptionCheck is the Check of the findings that preemption adds.
const PreemptionCheck = "Preemption"

// settleFit offers the fit checks' findings, from index start on, to preemption.
// It returns the index of the refusal that remains, or -1, and the victims.
func (d *Decision) settleFit(start int, in predicates.Input) (refusal int, victims []*v1.Pod) {
	found := d.Findings[start:]
	firstRejection := first(found, predicates.Rejection)
	if firstRejection < 0 {
		return -1, nil
	}
	profile := profileOf(in.State)
	schedulerPreempts := in.Operation == predicates.Resize && profile.Enabled(release.InPlacePodVerticalScalingSchedulerPreemption)
	reported := func(earliest int) int {
		if profile.Does(release.RanksRefusals) {
			return d.hardest(func(i int, _ step) bool { return i >= start })
		}
		return start + earliest
	}
	if !footprint.IsCritical(in.Pod) || schedulerPreempts {
		return reported(firstRejection), nil
	}

	var missing needs
	for i, finding := range found {
		if shortage, ok := finding.Evidence.(predicates.Shortage); ok {
			missing = append(missing, need{shortage.Resource, shortage.Missing()})
		} else if finding.Severity == predicates.Rejection {
			return reported(i), nil // killing pods cannot mend this
		}
	}
	plan := planPreemption(in.Pod, in.State, missing)
	if len(plan.unmet) > 0 {
		d.Findings = append(d.Findings, preemptionFailure(plan.unmet))
		return len(d.Findings) - 1, nil
	}
	excuseShortages(found)
	d.Findings = append(d.Findings, predicates.Finding{Check: PreemptionCheck, Severity: predicates.Warning, Evidence: plan.evidence()})
	return -1, plan.victims
}

// excuseShortages turns the shortages that preemption makes good into information.
func excuseShortages(found []predicates.Finding) {
	for i := range found {
		if finding := &found[i]; finding.Severity == predicates.Rejection {
			finding.Severity, finding.Reason = predicates.Info, ""
		}
	}
}

func preemptionFailure(unmet needs) predicates.Finding {
	var upstream strings.Builder
	var plain []string
	for _, n := range unmet {
		fmt.Fprintf(&upstream, "(res: %s, q: %d), ", n.resource, n.amount)
		plain = append(plain, words.Amount(n.resource, n.amount)+" of "+string(n.resource))
	}
	finding := predicates.Reject(predicates.ReasonUnexpectedAdmissionError,
		"Unexpected error while attempting to recover from admission failure: preemption: error finding a set of pods to preempt: "+
			"no set of running pods found to reclaim resources: ["+upstream.String()+"]",
		predicates.Note{Text: "the pod is critical, but killing every pod that it may preempt would still leave it short by " + words.List(plain)})
	finding.Check = PreemptionCheck
	return finding
}

func (p preemptionPlan) evidence() predicates.Note {
	names := func(pods []*v1.Pod) (list []string) {
		for _, pod := range pods {
			list = append(list, footprint.Name(pod))
		}
		return list
	}
	text := "the pod is critical, so the kubelet makes room by killing " + words.List(names(p.victims))
	if len(p.equals) > 0 {
		text += "; it is a matter of chance whether " + words.Some(names(p.equals), 3) + " would go instead"
	}
	return predicates.Note{Text: text}
}
