package simulate

import (
	"fmt"
	"maps"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/predicates"
)

// likeness is equal for pods that get the same verdict on any node.
type likeness string

// likenessOf leaves out only what no stock check or filter reads, so that a
// field which nodefit does not know makes two pods differ.
func (s *Simulator) likenessOf(created prepare.Outcome, notes []predicates.Finding) likeness {
	pod := created.Pod.DeepCopy()
	if !s.options.CustomChecks && !footprint.IsMirror(pod) {
		pod.Name, pod.Spec.Hostname, pod.Spec.Subdomain = "", "", ""
		maps.DeleteFunc(pod.Labels, func(key, _ string) bool { return key != v1.LabelOSStable })
		for c := range footprint.Containers(&pod.Spec) {
			c.Image, c.Command, c.Args = "", nil, nil
		}
	}
	key, err := pod.Marshal()
	if err != nil {
		key = fmt.Appendf(nil, "%#v", pod)
	}
	for _, f := range s.preparationFindings(created, notes) {
		key = fmt.Appendf(key, "\x00%s %s %s", f.Check, f.Severity, f.Code())
	}
	return likeness(key)
}

// memo keeps, for each likeness of pod, what was last found out about each node.
type memo[T any] map[likeness][]remembered[T]

// remembered holds for as long as the node is the very same.
type remembered[T any] struct {
	node  Node
	value T
}

// maxLikenesses bounds a memo, which keeps the nodes' earlier states alive.
const maxLikenesses = 64

// of returns a function that calls find only for a node that has changed since
// a like pod asked about it.
func (m memo[T]) of(pod likeness, nodes []Node, find func(node int) T) func(node int) T {
	if m[pod] == nil {
		if len(m) == maxLikenesses {
			clear(m)
		}
		m[pod] = make([]remembered[T], len(nodes))
	}
	known := m[pod]
	return func(i int) T {
		if known[i].node != nodes[i] {
			known[i] = remembered[T]{nodes[i], find(i)}
		}
		return known[i].value
	}
}
