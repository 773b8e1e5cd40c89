package simulate

import (
	"context"
	"fmt"
	"sort"

	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/lifecycle"
)

// capacity is how many like pods one node takes.
type capacity struct {
	fit int
	// full is the node, or a like one, with them.
	full Node
}

// maxReplicas counts node by node, since one node's pods have no bearing on another's.
func (s *Simulator) maxReplicas(ctx context.Context, sub *subject) Count {
	created := s.create(sub, sub.replica(0))
	if created.Pod == nil {
		return s.count(ctx, sub, 0, 1)
	}
	capacityOf := s.capacities.of(s.likenessOf(created, sub.notes), s, func(node int) (capacity, bool) { return s.fill(ctx, sub, created, node) })
	full, fit := s.fork(), 0
	for _, i := range sub.nodes {
		c := capacityOf(i)
		if full.nodes[i], fit = c.full, min(fit+c.fit, prepare.MaxReplicas); fit == prepare.MaxReplicas {
			break
		}
	}
	// A later replica's name is longer, and can be too long for the API server.
	fit = sort.Search(fit, func(i int) bool { return s.create(sub, sub.replica(i)).Pod == nil })
	rest := full.count(ctx, sub, fit, prepare.MaxReplicas-fit)
	return Count{fit + rest.Fit, rest.Limit}
}

// fill puts copies of a stored pod on a node for as long as it admits them.
func (s *Simulator) fill(ctx context.Context, sub *subject, created prepare.Outcome, node int) (c capacity, general bool) {
	c.full, general = s.nodes[node], true
	for pod := *created.Pod; c.fit < prepare.MaxReplicas && ctx.Err() == nil; c.fit++ {
		pod.Name = fmt.Sprintf("%s.%d", created.Pod.Name, c.fit) // for a UID of its own
		r := s.finish(s.judge(withNewUID(&pod, c.full), c.full), created, sub.notes)
		if general = general && holdsForLikeNodes(&r); r.Verdict != lifecycle.Admit {
			break
		}
		c.full = c.full.After(&r)
	}
	return c, general
}
