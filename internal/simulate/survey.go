package simulate

import (
	"cmp"
	"slices"

	"github.com/nodefit/nodefit/lifecycle"
)

// Group is the nodes that give a pod the same answer.
type Group struct {
	// Sample is the answer of the first of them.
	Sample Result
	// Reason is the kubelet's or, where the scheduler refuses, its message.
	Reason string
	Nodes  []string
}

// groupByAnswer puts the nodes that admit first, and then the largest group.
func groupByAnswer(results []Result) []Group {
	type answer struct {
		verdict lifecycle.Verdict
		reason  string
		loops   bool
	}
	var groups []Group
	index := map[answer]int{}
	for i := range results {
		r := &results[i]
		key := answer{r.Verdict, r.Reason, r.Loops()}
		if r.RefusedBy == Scheduler {
			key.reason = r.Message
		}
		if _, ok := index[key]; !ok {
			index[key] = len(groups)
			groups = append(groups, Group{Sample: *r, Reason: key.reason})
		}
		groups[index[key]].Nodes = append(groups[index[key]].Nodes, r.Node)
	}
	rank := map[lifecycle.Verdict]int{lifecycle.Admit: 0, lifecycle.Unknown: 1, lifecycle.Reject: 2}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(rank[a.Sample.Verdict], rank[b.Sample.Verdict]), cmp.Compare(len(b.Nodes), len(a.Nodes)))
	})
	return groups
}
