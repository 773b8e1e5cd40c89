package predicates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// NodeAffinity refuses a pod whose nodeSelector or required node affinity the
// node does not match. A malformed term simply fails to match.
const NodeAffinity Stock = "NodeAffinity"

var nodeAffinityCheck = Check{Name: NodeAffinity.Name(), Needs: needsNode, Run: checkAffinity,
	Applies: func(in Input) bool { return len(in.Pod.Spec.NodeSelector) > 0 || requiredAffinity(in.Pod) != nil }}

// LabelMismatch is the evidence that a node is not one that the pod selects.
type LabelMismatch struct {
	pod  *v1.Pod
	node *v1.Node
	// stored takes their place in evidence that was read from JSON.
	stored *mismatchJSON
}

// UnmetRequirement is one thing that a pod asks of a node's labels or name in vain.
type UnmetRequirement struct {
	// Term counts the terms of the required node affinity from 1, of which any
	// one would do. It is 0 for an entry of the nodeSelector.
	Term        int                        `json:"term,omitempty"`
	Requirement v1.NodeSelectorRequirement `json:"requirement"`
	// Actual is the node's value, or nil if it has no such label.
	Actual *string `json:"actual,omitempty"`
}

func requiredAffinity(pod *v1.Pod) *v1.NodeSelector {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func checkAffinity(in Input) []Finding {
	node := in.State.Node()
	matches := true
	for key, wanted := range in.Pod.Spec.NodeSelector {
		actual, ok := node.Labels[key]
		matches = matches && ok && actual == wanted
	}
	if required := requiredAffinity(in.Pod); matches && (required == nil || matchesAny(node, required.NodeSelectorTerms...)) {
		return nil
	}
	return []Finding{rejectPredicate(ReasonNodeAffinity, "node(s) didn't match Pod's node affinity/selector", LabelMismatch{pod: in.Pod, node: node})}
}

func matchesAny(node *v1.Node, terms ...v1.NodeSelectorTerm) bool {
	matches, _ := nodeaffinity.NewLazyErrorNodeSelector(&v1.NodeSelector{NodeSelectorTerms: terms}).Match(node)
	return matches
}

// Unmet lists the requirements that the node fails.
func (m LabelMismatch) Unmet() []UnmetRequirement {
	if m.stored != nil {
		return m.stored.Unmet
	}
	if m.pod == nil {
		return nil
	}
	var unmet []UnmetRequirement
	for _, key := range slices.Sorted(maps.Keys(m.pod.Spec.NodeSelector)) {
		if wanted, actual := m.pod.Spec.NodeSelector[key], m.label(key); actual == nil || *actual != wanted {
			requirement := v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{wanted}}
			unmet = append(unmet, UnmetRequirement{Requirement: requirement, Actual: actual})
		}
	}
	required := requiredAffinity(m.pod)
	if required == nil || matchesAny(m.node, required.NodeSelectorTerms...) {
		return unmet
	}
	for i, term := range required.NodeSelectorTerms {
		for j, r := range term.MatchExpressions {
			if !matchesAny(m.node, v1.NodeSelectorTerm{MatchExpressions: term.MatchExpressions[j : j+1]}) {
				unmet = append(unmet, UnmetRequirement{i + 1, r, m.label(r.Key)})
			}
		}
		for j, r := range term.MatchFields {
			if !matchesAny(m.node, v1.NodeSelectorTerm{MatchFields: term.MatchFields[j : j+1]}) {
				unmet = append(unmet, UnmetRequirement{i + 1, r, new(m.node.Name)})
			}
		}
	}
	return unmet
}

func (m LabelMismatch) label(key string) *string {
	if value, ok := m.node.Labels[key]; ok {
		return &value
	}
	return nil
}

func (m LabelMismatch) String() string {
	var parts []string
	for _, unmet := range m.Unmet() {
		parts = append(parts, unmet.String())
	}
	if len(parts) == 0 {
		return "the required node affinity has only empty terms, which match no node"
	}
	return strings.Join(parts, "; ")
}

func (u UnmetRequirement) String() string {
	asker, r := "nodeSelector", u.Requirement
	if u.Term > 0 {
		asker = fmt.Sprintf("affinity term %d", u.Term)
	}
	wanted := fmt.Sprintf("%s %s", r.Key, r.Operator)
	if r.Operator == v1.NodeSelectorOpIn && len(r.Values) == 1 {
		wanted = r.Key + "=" + r.Values[0]
	} else if len(r.Values) > 0 {
		wanted += " (" + strings.Join(r.Values, ", ") + ")"
	}
	if u.Actual == nil {
		return fmt.Sprintf("%s wants %s, and the node has no such label", asker, wanted)
	}
	return fmt.Sprintf("%s wants %s, and the node has %s=%s", asker, wanted, r.Key, *u.Actual)
}
