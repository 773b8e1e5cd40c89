package numa

import (
	"math"
	"slices"
)

// The kubelet tries each choice of NUMA nodes, and within it each choice of those that give the CPUs which equal shares
// leave over. It keeps the first that leaves the free CPUs most even. That takes exponential time, so this file finds
// the same choices by dynamic programming: unevenness grows with a sum that has one term for each node.

// split is a request divided among a number of nodes: a share from each, and then extra units taken in turns.
type split struct {
	spreader
	width, share, extra int
	mean                float64 // of what any plan leaves free
}

// part is a set of the parts that a node may play in a plan.
type part uint8

const (
	unused part = 1 << iota
	givesShare
	givesExtra // as well as its share

	inPlan = givesShare | givesExtra
)

// planSearch holds the parts that are open to each node of the order, and how many nodes must play one of the counted.
type planSearch struct {
	open    []part
	counted part
	count   int
}

// bestPlan returns a plan with no nodes if there is none of that width.
func (s spreader) bestPlan(width int) (spreadPlan, error) {
	p := split{spreader: s, width: width, share: s.share(width)}
	p.extra = (s.wanted - p.share*width) / s.unit
	total := 0
	nodes := planSearch{open: make([]part, len(s.order)), counted: inPlan, count: width}
	for i, node := range s.order {
		total += s.free[node]
		if nodes.open[i] = unused; s.free[node] >= p.share {
			nodes.open[i] |= givesShare
		}
		if p.spareUnits(i) > 0 {
			nodes.open[i] |= givesExtra
		}
	}
	p.mean = thousandths(float64(total-s.wanted) / float64(len(s.order)))
	least := p.leastUnevenness(nodes)
	if math.IsInf(least, 1) {
		return spreadPlan{}, nil
	}
	asEven := func(within planSearch) bool { return p.leastUnevenness(within) == least }
	chosen := nodes.first(asEven)
	// The kubelet stops looking once it has a plan that is perfectly even.
	if !s.keepsPlan && p.canLoop(nodes) && (least > 0 || slices.Compare(nodes.first(p.canLoop), chosen) <= 0) {
		return spreadPlan{}, errSpreadLoops
	}
	plan := spreadPlan{nodes: s.overwritten(s.order, chosen, least == 0)}
	if p.extra > 0 {
		plan.extra = p.extraNodes(nodes, chosen, asEven)
	}
	return plan, nil
}

// extraNodes returns those of the chosen that give the extra units. The kubelet tries larger sets first.
func (p split) extraNodes(nodes planSearch, chosen []int, asEven func(planSearch) bool) []int {
	extra := planSearch{open: slices.Repeat([]part{unused}, len(p.order)), counted: givesExtra}
	var able []int
	for _, i := range chosen {
		if extra.open[i] = nodes.open[i] & inPlan; extra.open[i]&givesExtra != 0 {
			able = append(able, p.order[i])
		}
	}
	for extra.count = len(able); !asEven(extra); {
		extra.count--
	}
	places := extra.first(asEven)
	for j, i := range places {
		places[j] = slices.Index(able, p.order[i])
	}
	return p.overwritten(able, places, false)
}

// first returns the places of the counted nodes in the first choice, in lexical order, that is possible. One must be.
func (s planSearch) first(possible func(planSearch) bool) (places []int) {
	s.open = slices.Clone(s.open)
	for i, open := range s.open {
		if s.open[i] = open & s.counted; len(places) < s.count && s.open[i] != 0 && (s.open[i] == open || possible(s)) {
			places = append(places, i)
		} else {
			s.open[i] = open &^ s.counted
		}
	}
	return places
}

// spareUnits is how many extra units the node at a place in the order could give.
func (p split) spareUnits(i int) int { return (p.free[p.order[i]] - p.share) / p.unit }

// leastUnevenness is the least standard deviation of what a plan leaves free, with the kubelet's rounding, which
// decides ties. It is infinite if there is no plan.
func (p split) leastUnevenness(s planSearch) float64 {
	least := math.Inf(1)
	// Taking turns makes some whole rounds, and then one that may stop early.
	for rounds := range max(p.extra, 1) {
		sums := s.leastSums(func(i int, plays part, so progress, step func(progress, float64)) {
			give := func(share, units int, so progress) {
				gap := float64(p.free[p.order[i]]-share-units*p.unit) - p.mean
				if so.units += units; so.units <= p.extra {
					step(so, gap*gap)
				}
			}
			switch spare := p.spareUnits(i); {
			case plays == unused:
				give(0, 0, so)
			case plays == givesShare:
				give(p.share, 0, so)
			case spare <= rounds:
				give(p.share, spare, so)
			default:
				if !so.stopped {
					give(p.share, rounds+1, so)
				}
				so.stopped = true
				give(p.share, rounds, so)
			}
		})
		for end, sum := range sums {
			if end.units == p.extra {
				least = min(least, sum)
			}
		}
	}
	return thousandths(math.Sqrt(least / float64(len(p.order))))
}

// canLoop reports whether some nodes of a plan have enough CPUs for the extra units, but too few whole units. The
// kubelet would go round them for ever.
func (p split) canLoop(s planSearch) bool {
	if p.extra == 0 || !slices.ContainsFunc(p.order, func(node int) bool { return p.free[node]%p.unit != 0 }) {
		return false
	}
	sums := s.leastSums(func(i int, plays part, so progress, step func(progress, float64)) {
		if plays != unused {
			so.spare = min(so.spare+p.spareUnits(i), p.extra)
		}
		if plays != givesExtra {
			step(so, 0)
		} else if so.units += p.spareUnits(i); so.units < p.extra {
			step(so, float64(p.share-p.free[p.order[i]]))
		}
	})
	for end, sum := range sums {
		if spareCPUs := int(-sum); end.spare == p.extra && spareCPUs >= p.extra*p.unit {
			return true
		}
	}
	return false
}

// progress is all that later nodes need to know of the parts that earlier ones play.
type progress struct {
	counted int
	units   int  // the extra ones given
	spare   int  // the extra units that the plan's nodes could give, up to what is needed
	stopped bool // the last round of turns is over
}

// leastSums lets each node in turn play each of its parts, and returns the least sum of terms for each way to end.
func (s planSearch) leastSums(play func(i int, plays part, so progress, step func(next progress, term float64))) map[progress]float64 {
	sums, next := map[progress]float64{{}: 0}, map[progress]float64{}
	var sum float64
	step := func(to progress, term float64) {
		if least, reached := next[to]; !reached || sum+term < least {
			next[to] = sum + term
		}
	}
	for i, open := range s.open {
		for from := range sums {
			sum = sums[from]
			for _, plays := range [...]part{unused, givesShare, givesExtra} {
				so := from
				if plays&s.counted != 0 {
					so.counted++
				}
				if missing := s.count - so.counted; plays&open != 0 && missing >= 0 && missing < len(s.open)-i {
					play(i, plays, so, step)
				}
			}
		}
		sums, next = next, sums
		clear(next)
	}
	return sums
}

func thousandths(x float64) float64 { return math.Round(x*1000) / 1000 }
