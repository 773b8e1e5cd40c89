package nodestate

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// Refusal is a kubelet's past refusal of a pod or of its resize.
type Refusal struct {
	// Pod is "namespace/name".
	Pod             string
	Reason, Message string
}

// Refusals returns those in the facts, and those that the API objects show.
func (s *State) Refusals() []Refusal {
	refusals := slices.Clone(s.facts.Refusals)
	for _, pod := range s.given {
		if pod.Spec.NodeName != s.node.Name {
			continue
		}
		if status := &pod.Status; status.Phase == v1.PodFailed && status.Reason != "" {
			refusals = append(refusals, Refusal{footprint.Name(pod), status.Reason, status.Message})
		} else if pending := footprint.PendingResize(pod); pending != nil {
			refusals = append(refusals, Refusal{footprint.Name(pod), pending.Reason, pending.Message})
		}
	}
	return refusals
}

// Started returns the pods among the API objects that this kubelet admitted and still runs,
// whether or not the state still counts them.
func (s *State) Started() []*v1.Pod {
	return slices.DeleteFunc(slices.Clone(s.given), func(pod *v1.Pod) bool {
		return pod.Spec.NodeName != s.node.Name || !footprint.HasStarted(pod) || footprint.IsFinished(pod)
	})
}
