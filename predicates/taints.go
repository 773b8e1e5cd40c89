package predicates

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// Taints refuses a pod that does not tolerate one of the node's NoExecute
// taints. Other effects are the scheduler's business, tolerationSeconds is
// ignored, and static pods are exempt.
const Taints Stock = "Taints"

var taintsCheck = Check{Name: Taints.Name(), Needs: needsNode, Run: checkTaints}

// UntoleratedTaint is the evidence that a taint keeps the pod off the node.
type UntoleratedTaint struct {
	Taint v1.Taint `json:"taint"`
}

func (u UntoleratedTaint) String() string { return u.Taint.ToString() + " is not tolerated" }

func checkTaints(in Input) []Finding {
	var findings []Finding
	taints := in.State.Node().Spec.Taints
	if len(taints) == 0 || footprint.IsStatic(in.Pod) {
		return nil
	}
	for i := range taints {
		if taint := &taints[i]; taint.Effect == v1.TaintEffectNoExecute && !in.tolerates(taint) {
			rejection := rejectPredicate(ReasonTaintToleration, "node(s) had taints that the pod didn't tolerate", UntoleratedTaint{*taint})
			if comparesWith(in.Pod, taint) {
				against := runs("a toleration that compares", func(pod *v1.Pod) bool { return comparesWith(pod, taint) })
				findings = append(findings, in.withGate(release.TaintTolerationComparisonOperators, against, rejection)...)
			} else {
				findings = append(findings, rejection)
			}
		}
	}
	return findings
}

func (in Input) tolerates(taint *v1.Taint) bool {
	return footprint.Tolerates(in.Pod.Spec.Tolerations, taint, in.profile())
}

func comparesWith(pod *v1.Pod, taint *v1.Taint) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool {
		return t.Key == taint.Key && footprint.Compares(t)
	})
}
