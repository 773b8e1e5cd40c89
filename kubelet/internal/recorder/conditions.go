package recorder

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/eviction"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/kubelet/nodeshutdown"
)

// addImpliedConditions writes into node what the result proves. The eviction and
// shutdown managers act before the Node's conditions show why.
func addImpliedConditions(node *v1.Node, result lifecycle.PodAdmitResult) {
	set := func(condition v1.NodeCondition) {
		i := slices.IndexFunc(node.Status.Conditions, func(c v1.NodeCondition) bool { return c.Type == condition.Type })
		if i < 0 {
			node.Status.Conditions = append(node.Status.Conditions, condition)
		} else if held := node.Status.Conditions[i]; held.Status != condition.Status || !strings.Contains(held.Message, condition.Message) {
			node.Status.Conditions[i] = condition
		}
	}
	switch result.Reason {
	case eviction.Reason:
		for _, pressure := range []v1.NodeConditionType{v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure} {
			if strings.Contains(result.Message, string(pressure)) {
				set(v1.NodeCondition{Type: pressure, Status: v1.ConditionTrue})
			}
		}
	case nodeshutdown.NodeShutdownNotAdmittedReason:
		set(v1.NodeCondition{Type: v1.NodeReady, Status: v1.ConditionFalse, Message: "node is shutting down"})
	}
}
