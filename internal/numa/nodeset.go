package numa

import (
	"iter"
	"math/bits"
	"slices"

	"k8s.io/utils/cpuset"
)

// maxNodes is the width of the kubelet's own NUMA masks.
const maxNodes = 64

// nodeSet is a set of NUMA nodes: bit n stands for node n.
type nodeSet uint64

// nodesOf returns the set of the given nodes, leaving out IDs that are not 0 to 63, such as the -1 that the device
// checkpoint writes for "no NUMA node".
func nodesOf(ids ...int) nodeSet {
	var s nodeSet
	for _, id := range ids {
		if id >= 0 && id < maxNodes {
			s |= 1 << id
		}
	}
	return s
}

// ids lists the nodes in rising order.
func (s nodeSet) ids() []int { return slices.Collect(s.all()) }

// String prints the set as Linux does, such as "0-1,4".
func (s nodeSet) String() string { return cpuset.New(s.ids()...).String() }

func (s nodeSet) size() int { return bits.OnesCount64(uint64(s)) }

func (s nodeSet) covers(other nodeSet) bool { return other&^s == 0 }

func (s nodeSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(s); rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

// subsets yields the subsets that are not empty in rising numeric order, so the nth has the packed form n.
func (s nodeSet) subsets() iter.Seq[nodeSet] {
	return func(yield func(nodeSet) bool) {
		for sub := -s & s; sub != 0 && yield(sub); {
			sub = (sub - s) & s
		}
	}
}

// narrowest returns the subset with the fewest nodes, and then the lowest, that passes the test. It is empty if none
// does.
func (s nodeSet) narrowest(passes func(nodeSet) bool) nodeSet {
	var best nodeSet
	for sub := range s.subsets() {
		if (best == 0 || sub.size() < best.size()) && passes(sub) {
			if best = sub; best.size() == 1 {
				break
			}
		}
	}
	return best
}

// pack numbers the members of s from 0 and returns those that are in sub, as a table index.
func (s nodeSet) pack(sub nodeSet) int {
	index, bit := 0, 1
	for id := range s.all() {
		if sub&(1<<id) != 0 {
			index |= bit
		}
		bit <<= 1
	}
	return index
}

// perNode is an amount on each NUMA node.
type perNode [maxNodes]int64

func (p *perNode) within(nodes nodeSet) int64 {
	var sum int64
	for id := range nodes.all() {
		sum += p[id]
	}
	return sum
}
