package nodestate

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// With returns the state with pod counted as it is, whether it fits or not, in
// place of any pod with the same UID.
func (s *State) With(pod *v1.Pod) *State {
	if pod == nil {
		return s
	}
	pod = footprint.AsStored(pod)
	residents := append(make([]resident, 0, len(s.residents)+1), s.residents...)
	added := resident{pod, s.rules.Held(pod)}
	if i, ok := s.position(pod.UID); ok {
		residents[i] = added
	} else {
		residents = append(residents, added)
	}
	return s.counting(residents)
}

// Without returns the state with the pods no longer counted. A pod is known by
// its UID or, lacking one, by its namespace and name.
func (s *State) Without(pods ...*v1.Pod) *State {
	if len(pods) == 0 {
		return s
	}
	return s.counting(slices.DeleteFunc(slices.Clone(s.residents), func(r resident) bool {
		return slices.ContainsFunc(pods, func(pod *v1.Pod) bool {
			if pod == nil {
				return false
			}
			if pod.UID != "" {
				return pod.UID == r.pod.UID
			}
			return pod.Name == r.pod.Name && pod.Namespace == r.pod.Namespace
		})
	}))
}

// WithNode returns the state with other labels, taints, conditions or
// allocatable resources. The node must run the same kubelet version.
func (s *State) WithNode(node *v1.Node) *State {
	next := *s
	node, next.facts = orUnknown(node, s.facts)
	next.node, next.offers = node, offersOf(node)
	return &next
}

// WithHoldings returns the state with the holdings that an admission led to.
func (s *State) WithHoldings(holdings Holdings) *State {
	next := *s
	next.holdings = holdings
	return &next
}
