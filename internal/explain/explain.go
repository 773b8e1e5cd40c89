package explain

import (
	"cmp"
	"slices"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/lifecycle"
)

// Explain returns one Explanation for each group of refusals with the same
// owner, cause and outlook, the largest group first.
func Explain(inv *inventory.Inventory, pipeline *lifecycle.Pipeline, query Query) ([]Explanation, error) {
	h := newHistory(inv, query.Text)
	h.oneNode = query.Node != "" || inv.LocalNode != ""
	incidents := h.incidents(query)
	if err := h.checkSubject(query, incidents); err != nil {
		return nil, err
	}
	incidents = slices.DeleteFunc(incidents, func(in *incident) bool {
		return !in.resize && !in.ended().IsZero() && in.ended().Before(query.Since)
	})

	index := map[groupKey]int{}
	var groups []group
	for _, series := range h.seriesOf(incidents) {
		q := h.investigate(series, pipeline)
		e := q.explanation()
		key := groupKey{q.groupName(), e.Refusal.Reason, e.Refusal.Kind, e.Fate, e.Cause, e.Retry.Answer, e.Loop.Answer}
		i, ok := index[key]
		if !ok {
			i, index[key], groups = len(groups), len(groups), append(groups, group{Explanation: e, example: q})
		}
		groups[i].members = append(groups[i].members, series...)
	}
	var explanations []Explanation
	for i := range groups {
		explanations = append(explanations, groups[i].finish(query))
	}
	slices.SortStableFunc(explanations, func(a, b Explanation) int {
		return cmp.Or(cmp.Compare(len(b.Pods), len(a.Pods)), cmp.Compare(a.Pod, b.Pod))
	})
	return explanations, nil
}

// groupName is the same for pods of one owner.
func (in *incident) groupName() string {
	if in.owner != "" {
		return in.pod.namespace + "/" + in.owner
	}
	return in.pod.family()
}

// groupKey holds every answer that an Explanation gives for its whole group.
type groupKey struct {
	owner, reason string
	kind          Kind
	fate          Fate
	cause         Cause
	retry, loop   Answer
}

// group is an Explanation that is still gathering its members.
type group struct {
	Explanation
	example *inquiry
	members []*incident
}

func (g *group) finish(query Query) Explanation {
	for _, in := range g.members {
		g.Pods, g.Nodes = append(g.Pods, in.pod.String()), append(g.Nodes, in.node)
	}
	g.Pods, g.Nodes = sortedNames(g.Pods), slices.Compact(sortedNames(g.Nodes))
	if g.Fate == Rejected {
		g.ToFit, g.Stop, g.Clear = g.toFit(query), g.stopCommands(), g.clearCommands()
	}
	return g.Explanation
}

func sortedNames(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// listed is how many names a sentence gives.
const listed = 3
