package scheduler

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/predicates"
)

func affinity(in predicates.Input) []Objection {
	message := "node(s) didn't match Pod's node affinity/selector"
	if namesNoNode(in.Pod.Spec.Affinity) {
		message = "pod affinity terms conflict"
	}
	return shared(in, predicates.NodeAffinity, "NodeAffinity", message)
}

// namesNoNode reports whether each required term asks for node names that
// exclude each other. The scheduler sees that before it looks at any node.
func namesNoNode(affinity *v1.Affinity) bool {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	return len(terms) > 0 && !slices.ContainsFunc(terms, allowsSomeName)
}

func allowsSomeName(term v1.NodeSelectorTerm) bool {
	lists := slices.DeleteFunc(slices.Clone(term.MatchFields), func(r v1.NodeSelectorRequirement) bool {
		return r.Key != metav1.ObjectNameField || r.Operator != v1.NodeSelectorOpIn
	})
	return len(lists) == 0 || slices.ContainsFunc(lists[0].Values, func(name string) bool {
		return !slices.ContainsFunc(lists, func(r v1.NodeSelectorRequirement) bool { return !slices.Contains(r.Values, name) })
	})
}
