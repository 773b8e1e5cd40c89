package numa

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// errSpreadLoops stands for the kubelet's endless search for NUMA nodes to take the last CPUs from.
var errSpreadLoops = errors.New("the kubelet would loop for ever in " + optionSpreadNodes)

// spreadMiscount is the kubelet's error after it has taken CPUs from other NUMA nodes than those it chose.
type spreadMiscount struct{ missing int }

func (e spreadMiscount) Error() string {
	return fmt.Sprintf("accounting error, not enough CPUs allocated, remaining: %d", e.missing)
}

// spreader plans distribute-cpus-across-numa: equal shares from as few NUMA nodes as will do, chosen so that what
// stays free is as even as it can be. It gives the result of takeByTopologyNUMADistributed in 1.37.
type spreader struct {
	order  []int // the nodes with a free CPU
	free   []int // by node
	wanted int
	unit   int // CPUs go in multiples of this
	// keepsPlan spares it the faults of kubelets before 1.38.
	keepsPlan bool
}

// spreadPlan takes an equal share from each of nodes, and the rest in turns from extra.
type spreadPlan struct{ nodes, extra []int }

func (m *Managers) spreadCPUs(free cpuMask, n, hinted int) (cpuMask, error) {
	l := m.cpus
	s := spreader{order: m.newPacker(free, n).ordered(&l.nodes), free: l.nodes.countIn(free), wanted: n, unit: 1, keepsPlan: m.behaviours.SpreadKeepsItsPlan}
	if m.cpuOptions[optionWholeCores] {
		s.unit = l.cores.usualSize()
	}
	if n%s.unit == 0 {
		units, unitsPerNode := n/s.unit, ceilDiv(ceilDiv(len(l.ids), s.unit), len(l.nodes.members))
		narrowest, widest := ceilDiv(units, unitsPerNode), min(units, len(s.order))
		if s.keepsPlan && hinted <= widest {
			narrowest = max(narrowest, hinted)
		}
		for width := narrowest; width <= widest; width++ {
			plan, err := s.bestPlan(width)
			if err != nil {
				return nil, err
			}
			if plan.nodes != nil {
				return m.carryOut(s, plan, free)
			}
		}
	}
	return m.pack(free, n, false), nil
}

func (s spreader) share(width int) int { return s.wanted / width / s.unit * s.unit }

// inTurns goes round the nodes, taking a unit from each that has one, until it has the rest.
func (s spreader) inTurns(nodes []int, rest int, take func(node, n int) bool) error {
	for rest > 0 {
		before := rest
		for _, node := range nodes {
			if rest > 0 && take(node, s.unit) {
				rest -= s.unit
			}
		}
		if rest == before {
			return errSpreadLoops
		}
	}
	return nil
}

func (m *Managers) carryOut(s spreader, plan spreadPlan, free cpuMask) (cpuMask, error) {
	l, share := m.cpus, s.share(len(plan.nodes))
	taken, missing := l.none(), s.wanted
	takeFrom := func(node, n int) bool {
		left := l.where(func(cpu int) bool { return free[cpu] && !taken[cpu] && l.nodes.groupOf[cpu] == node })
		if left.count() < n {
			return false
		}
		cpus := m.pack(left, n, false)
		taken.add(cpus)
		missing -= cpus.count()
		return true
	}
	if !m.behaviours.SpreadKeepsShare {
		for _, node := range plan.nodes {
			share = min(share, s.free[node]/s.unit*s.unit)
		}
	}
	for _, node := range plan.nodes {
		takeFrom(node, share)
	}
	if err := s.inTurns(plan.extra, s.wanted-share*len(plan.nodes), takeFrom); err != nil {
		return nil, err
	}
	if missing > 0 {
		return nil, spreadMiscount{missing}
	}
	return taken, nil
}

// overwritten returns the items at some places, after a fault in older kubelets' iterateCombinations: the best choice is
// kept without copying, in an array that grows by doubling. So later choices overwrite it for as long as they differ
// only after the position where the array last grew. Choices of 1, 2, 3, 5 or 9 are safe. With nextOnly, the kubelet
// stops at the choice that follows.
func (s spreader) overwritten(items, places []int, nextOnly bool) []int {
	k := len(places)
	lastGrowth := 1 << bits.Len(uint(k-1)) >> 1
	places = slices.Clone(places)
	for i := k - 1; i > lastGrowth && !s.keepsPlan; i-- {
		if last := len(items) - k + i; !nextOnly {
			places[i] = last
		} else if places[i] < last {
			for j, next := i, places[i]+1; j < k; j, next = j+1, next+1 {
				places[j] = next
			}
			break
		}
	}
	for i, place := range places {
		places[i] = items[place]
	}
	return places
}
