package recorder

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/cm/admission"
	"k8s.io/kubernetes/pkg/kubelet/cm/cpumanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/topologymanager"
	"k8s.io/kubernetes/pkg/kubelet/eviction"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/kubelet/nodeshutdown"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// Several handlers go by what they alone know, which the Node shows late or never.
// The functions here add to a record what its result proves, so that it replays.

var pressures = []v1.NodeConditionType{v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure}

// correctNode mends the status of the moment's Node.
func correctNode(m moment, facts nodestate.Facts) {
	status := &m.node.Status
	// The eviction manager comes first, so any other reason shows that it let the pod pass.
	if m.result.Reason == eviction.Reason || outcome(predicates.NodePressure, m, facts) == predicates.OutcomeRejected {
		for _, pressure := range pressures {
			if m.result.Reason == eviction.Reason && strings.Contains(m.result.Message, string(pressure)) {
				setCondition(status, v1.NodeCondition{Type: pressure, Status: v1.ConditionTrue})
			} else {
				setCondition(status, v1.NodeCondition{Type: pressure, Status: v1.ConditionFalse})
			}
		}
	}
	switch m.result.Reason {
	case nodeshutdown.NodeShutdownNotAdmittedReason:
		setCondition(status, v1.NodeCondition{Type: v1.NodeReady, Status: v1.ConditionFalse, Message: "node is shutting down"})
	case predicates.ReasonPodFeatureUnsupported:
		_, list, _ := strings.Cut(m.result.Message, ": ")
		missing := strings.Split(list, ", ")
		declared := apicompat.DeclaredFeatures
		declared.Set(status, slices.DeleteFunc(declared.Of(status), func(name string) bool { return slices.Contains(missing, name) }))
	}
}

func setCondition(status *v1.NodeStatus, condition v1.NodeCondition) {
	i := slices.IndexFunc(status.Conditions, func(c v1.NodeCondition) bool { return c.Type == condition.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if held := status.Conditions[i]; held.Status != condition.Status || !strings.Contains(held.Message, condition.Message) {
		status.Conditions[i] = condition
	}
}

// doubtHoldings marks the holdings as unknown if they do not explain a refusal by
// the resource managers. A kubelet that has just started also withholds what
// belongs to pods that it does not count, and a device plugin may fail at any time.
func doubtHoldings(m moment, facts *nodestate.Facts) {
	byManagers := m.result.Reason == topologymanager.ErrorTopologyAffinity || m.result.Reason == cpumanager.ErrorSMTAlignment ||
		m.result.Reason == admission.ErrorReasonUnexpected && strings.HasPrefix(m.result.Message, "Allocate failed") ||
		strings.HasPrefix(m.result.Reason, lifecycle.InsufficientResourcePrefix) && !strings.HasPrefix(m.result.Message, "Node didn't have enough resource")
	if byManagers && outcome(predicates.ResourceManagers, m, *facts) == predicates.OutcomePassed {
		markUnreadable(facts, "the kubelet's resource managers refused a pod for which the recorded holdings leave room",
			nodestate.SourceCPUCheckpoint, nodestate.SourceMemoryCheckpoint, nodestate.SourceDeviceCheckpoint)
	}
}

func outcome(check predicates.Stock, m moment, facts nodestate.Facts) predicates.Outcome {
	outcome, _ := check.Evaluate(predicates.Input{Pod: m.pod, State: nodestate.Verbatim(m.node, m.others, facts)})
	return outcome
}

// markUnreadable leaves alone the map that all records share.
func markUnreadable(facts *nodestate.Facts, cause string, sources ...nodestate.Source) {
	unreadable := map[nodestate.Source]string{}
	maps.Copy(unreadable, facts.Unreadable)
	for _, source := range sources {
		unreadable[source] = cause
	}
	facts.Unreadable = unreadable
}
