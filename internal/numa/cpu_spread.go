package numa

import (
	"errors"
	"fmt"
	"iter"
	"math"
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
// stays free is as even as it can be.
type spreader struct {
	order  []int // the nodes with a free CPU
	free   []int // by node
	wanted int
	unit   int // CPUs go in multiples of this
}

// spreadPlan takes an equal share from each of nodes, and the rest in turns from extra.
type spreadPlan struct{ nodes, extra []int }

func (m *Managers) spreadCPUs(free cpuMask, n int) (cpuMask, error) {
	l := m.cpus
	s := spreader{order: l.newPacker(free, n).ordered(&l.nodes), free: l.nodes.countIn(free), wanted: n, unit: 1}
	if m.cpuOptions[optionWholeCores] {
		s.unit = l.cores.usualSize()
	}
	if n%s.unit == 0 {
		units, unitsPerNode := n/s.unit, ceilDiv(ceilDiv(len(l.ids), s.unit), len(l.nodes.members))
		for width := ceilDiv(units, unitsPerNode); width <= min(units, len(s.order)); width++ {
			plan, err := s.bestPlan(width)
			if err != nil {
				return nil, err
			}
			if plan.nodes != nil {
				return m.carryOut(s, plan, free)
			}
		}
	}
	return l.pack(free, n, false), nil
}

func (s spreader) share(width int) int { return s.wanted / width / s.unit * s.unit }

func (s spreader) bestPlan(width int) (spreadPlan, error) {
	var best spreadPlan
	least, share := math.Inf(1), s.share(width)
	for nodes := range overwrittenCombinations(s.order, width) {
		if least == 0 {
			break
		}
		left, usable := slices.Clone(s.free), 0
		for _, node := range nodes {
			usable += left[node] / s.unit * s.unit
			left[node] -= share
		}
		if usable < s.wanted || slices.Min(left) < 0 {
			continue
		}
		extra, unevenness, err := s.bestExtra(nodes, left, s.wanted-share*width)
		if err != nil {
			return spreadPlan{}, err
		}
		if unevenness < least {
			best, least = spreadPlan{nodes, extra}, unevenness
		}
	}
	return best, nil
}

// bestExtra chooses which of the nodes give the CPUs that equal shares leave over.
func (s spreader) bestExtra(nodes, left []int, rest int) (best []int, least float64, err error) {
	if rest == 0 {
		return nil, s.unevenness(left), nil
	}
	least = math.Inf(1)
	able := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return left[node] < s.unit })
	for size := len(able); size > 0; size-- {
		for extra := range overwrittenCombinations(able, size) {
			room := 0
			for _, node := range extra {
				room += left[node]
			}
			if room < rest {
				continue
			}
			then := slices.Clone(left)
			deduct := func(node, n int) bool {
				if then[node] < n {
					return false
				}
				then[node] -= n
				return true
			}
			if err := s.inTurns(extra, rest, deduct); err != nil {
				return nil, 0, err
			}
			if unevenness := s.unevenness(then); unevenness < least {
				best, least = extra, unevenness
			}
		}
	}
	return best, least, nil
}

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

// unevenness is the standard deviation of what is left, with the kubelet's rounding, which decides ties.
func (s spreader) unevenness(left []int) float64 {
	rounded := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	var total, squares float64
	for _, node := range s.order {
		total += float64(left[node])
	}
	count := float64(len(s.order))
	average := rounded(total / count)
	for _, node := range s.order {
		gap := float64(left[node]) - average
		squares += gap * gap
	}
	return rounded(math.Sqrt(squares / count))
}

func (m *Managers) carryOut(s spreader, plan spreadPlan, free cpuMask) (cpuMask, error) {
	l, share := m.cpus, s.share(len(plan.nodes))
	taken, missing := l.none(), s.wanted
	takeFrom := func(node, n int) bool {
		left := l.where(func(cpu int) bool { return free[cpu] && !taken[cpu] && l.nodes.groupOf[cpu] == node })
		if left.count() < n {
			return false
		}
		cpus := l.pack(left, n, false)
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

// overwrittenCombinations yields each choice of k items, in lexical order, with a fault of the kubelet's: it keeps its
// best choice without copying it, in an array that grows by doubling. So later choices overwrite a kept one for as long
// as they differ from it only after the position where the array last grew. Choices of 1, 2, 3, 5 or 9 are safe.
func overwrittenCombinations(items []int, k int) iter.Seq[[]int] {
	lastGrowth := 1 << bits.Len(uint(k-1)) >> 1
	return func(yield func([]int) bool) {
		at := make([]int, k)
		for i := range at {
			at[i] = i
		}
		var chosen []int
		for moved := 0; ; {
			if moved <= lastGrowth {
				chosen = make([]int, k)
			}
			for i := range at {
				chosen[i] = items[at[i]]
			}
			if !yield(chosen) {
				return
			}
			for moved = k - 1; at[moved] == len(items)-k+moved; moved-- {
				if moved == 0 {
					return
				}
			}
			at[moved]++
			for i := moved + 1; i < k; i++ {
				at[i] = at[i-1] + 1
			}
		}
	}
}
