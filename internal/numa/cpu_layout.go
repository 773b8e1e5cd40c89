package numa

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/nodestate"
)

// cpuLayout numbers the CPUs from 0 in the order of their IDs, and groups them in four ways.
type cpuLayout struct {
	ids                           []int
	nodeOf                        []int // NUMA node IDs
	allNodes                      nodeSet
	capacity                      perNode
	nodes, sockets, caches, cores grouping
}

// grouping divides the CPUs into groups, numbered from 0 in the order of the kubelet's IDs for them.
type grouping struct {
	groupOf []int
	members [][]int
}

// cpuMask is a set of CPUs, indexed by their number in the layout.
type cpuMask []bool

func newCPULayout(cpus []nodestate.CPU) *cpuLayout {
	cpus = slices.SortedFunc(slices.Values(cpus), func(a, b nodestate.CPU) int { return cmp.Compare(a.ID, b.ID) })
	l := &cpuLayout{}
	firstThread := map[[3]int]int{}
	for _, cpu := range cpus {
		l.ids, l.nodeOf = append(l.ids, cpu.ID), append(l.nodeOf, cpu.NUMANode)
		l.allNodes |= nodesOf(cpu.NUMANode)
		l.capacity[cpu.NUMANode]++
	}
	l.nodes = groupBy(cpus, func(cpu nodestate.CPU) int { return cpu.NUMANode })
	l.sockets = groupBy(cpus, func(cpu nodestate.CPU) int { return cpu.Socket })
	l.caches = groupBy(cpus, func(cpu nodestate.CPU) int { return cpu.UncoreCache })
	// The kubelet knows a core by its lowest thread.
	l.cores = groupBy(cpus, func(cpu nodestate.CPU) int {
		core := [3]int{cpu.NUMANode, cpu.Socket, cpu.Core}
		if _, seen := firstThread[core]; !seen {
			firstThread[core] = cpu.ID
		}
		return firstThread[core]
	})
	return l
}

func groupBy(cpus []nodestate.CPU, id func(nodestate.CPU) int) grouping {
	byID := map[int][]int{}
	for number, cpu := range cpus {
		key := id(cpu)
		byID[key] = append(byID[key], number)
	}
	g := grouping{groupOf: make([]int, len(cpus))}
	for group, key := range slices.Sorted(maps.Keys(byID)) {
		g.members = append(g.members, byID[key])
		for _, number := range byID[key] {
			g.groupOf[number] = group
		}
	}
	return g
}

// usualSize is the average size of a group, rounded down, which the kubelet takes for the size of each.
func (g *grouping) usualSize() int { return len(g.groupOf) / len(g.members) }

// countIn returns how many CPUs of the mask each group has.
func (g *grouping) countIn(mask cpuMask) []int {
	counts := make([]int, len(g.members))
	for cpu, in := range mask {
		if in {
			counts[g.groupOf[cpu]]++
		}
	}
	return counts
}

func (l *cpuLayout) where(in func(cpu int) bool) cpuMask {
	mask := make(cpuMask, len(l.ids))
	for cpu := range mask {
		mask[cpu] = in(cpu)
	}
	return mask
}

func (l *cpuLayout) none() cpuMask { return make(cpuMask, len(l.ids)) }

// mask leaves out CPUs that the machine does not have.
func (l *cpuLayout) mask(set cpuset.CPUSet) cpuMask {
	mask := l.none()
	l.mark(mask, set.UnsortedList(), true)
	return mask
}

// mark sets or clears CPUs in the mask, and reports whether the machine has them all.
func (l *cpuLayout) mark(mask cpuMask, ids []int, in bool) bool {
	known := true
	for _, id := range ids {
		if cpu, found := slices.BinarySearch(l.ids, id); found {
			mask[cpu] = in
		} else {
			known = false
		}
	}
	return known
}

func (l *cpuLayout) set(mask cpuMask) cpuset.CPUSet { return cpuset.New(l.list(mask)...) }

// list returns the IDs in rising order.
func (l *cpuLayout) list(mask cpuMask) (ids []int) {
	for cpu, in := range mask {
		if in {
			ids = append(ids, l.ids[cpu])
		}
	}
	return ids
}

// spread counts the mask's CPUs on each NUMA node, and returns the nodes that have any.
func (l *cpuLayout) spread(mask cpuMask) (*perNode, nodeSet) {
	var counts perNode
	var nodes nodeSet
	for cpu, in := range mask {
		if in {
			counts[l.nodeOf[cpu]]++
			nodes |= 1 << l.nodeOf[cpu]
		}
	}
	return &counts, nodes
}

func (m cpuMask) count() int {
	n := 0
	for _, in := range m {
		if in {
			n++
		}
	}
	return n
}

func (m cpuMask) add(other cpuMask) {
	for cpu, in := range other {
		m[cpu] = m[cpu] || in
	}
}
