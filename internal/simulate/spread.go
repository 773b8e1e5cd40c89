package simulate

import (
	"cmp"
	"slices"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// spreader places one subject's replicas, each on the least loaded node that
// takes it. Replicas are alike, so a node that has refused one is not asked again.
type spreader struct {
	*Simulator
	subject *subject
	// open holds the nodes that have admitted every replica so far, least loaded
	// first. unsure holds those that could not tell.
	open, unsure []rankedNode
	// closest is the refusal with the fewest grounds.
	closest     *Result
	closestNode int
	hinted      bool
}

type rankedNode struct {
	index int
	load  float64
}

func byLoad(a, b rankedNode) int {
	return cmp.Or(cmp.Compare(a.load, b.load), cmp.Compare(a.index, b.index))
}

func (s *Simulator) newSpreader(sub *subject) *spreader {
	p := &spreader{Simulator: s, subject: sub, open: make([]rankedNode, len(sub.nodes))}
	for at, i := range sub.nodes {
		p.open[at] = rankedNode{i, s.nodes[i].load()}
	}
	slices.SortFunc(p.open, byLoad)
	return p
}

// next places replica i.
func (p *spreader) next(i int) Result {
	manifest := p.subject.replica(i)
	if p.hinted { // every node has refused an earlier one
		return p.refusal(p.nameOf(manifest))
	}
	created := p.create(p.subject, manifest)
	try := func(node int) Result { return p.submit(manifest, created, p.subject.notes, node) }
	if created.Pod == nil {
		if len(p.subject.nodes) > 1 {
			return p.stopped(p.nameOf(manifest), created, APIServer, p.subject.notes)
		}
		return try(p.open[0].index)
	}
	for len(p.open)+len(p.unsure) > 0 {
		queue, lastResort := &p.open, len(p.open) == 0
		if lastResort {
			queue = &p.unsure
		}
		node := (*queue)[0].index
		*queue = (*queue)[1:]
		switch r := try(node); {
		case r.Verdict == lifecycle.Reject:
			p.noteRefusal(&r, node)
		case r.Verdict == lifecycle.Unknown && !lastResort:
			p.enqueue(&p.unsure, node)
		default:
			p.nodes[node] = p.nodes[node].After(&r)
			p.enqueue(queue, node)
			return r
		}
	}
	return p.refusal(footprint.Name(created.Pod))
}

func (p *spreader) enqueue(queue *[]rankedNode, node int) {
	entry := rankedNode{node, p.nodes[node].load()}
	at, _ := slices.BinarySearchFunc(*queue, entry, byLoad)
	*queue = slices.Insert(*queue, at, entry)
}

func (p *spreader) noteRefusal(r *Result, node int) {
	if p.closest == nil || refusalWeight(r) <= refusalWeight(p.closest) {
		p.closest, p.closestNode = r, node
	}
}

// refusalWeight ranks refusals. A node that is merely full is closer than a wrong one.
func refusalWeight(r *Result) (weight int) {
	for _, finding := range r.Findings {
		if _, isShortage := finding.Evidence.(predicates.Shortage); finding.Severity == predicates.Rejection && isShortage {
			weight += 2
		} else if finding.Severity == predicates.Rejection {
			weight += 3
		}
	}
	if r.Scheduler != nil {
		weight += len(r.Scheduler.Objections)
	}
	return weight
}

// refusal returns the result of a replica that no node takes.
func (p *spreader) refusal(pod string) Result {
	if !p.hinted {
		p.hinted, p.closest.Hint = true, p.hintFor(p.closest, p.closestNode)
		p.nodes[p.closestNode] = p.nodes[p.closestNode].After(p.closest)
	}
	r := *p.closest
	r.Pod = pod
	return r
}
