package numa

import (
	"cmp"
	"fmt"
	"slices"
)

// pickCPUs chooses n of the free CPUs as the static policy does, under a hint of so many NUMA nodes. Its errors carry
// the kubelet's text.
func (m *Managers) pickCPUs(free cpuMask, n, hinted int) (cpuMask, error) {
	if n == 0 {
		return m.cpus.none(), nil
	}
	if available := free.count(); n > available {
		return nil, fmt.Errorf("not enough cpus available to satisfy request: requested=%d, available=%d", n, available)
	}
	if m.cpuOptions[optionSpreadNodes] {
		return m.spreadCPUs(free, n, hinted)
	}
	return m.pack(free, n, m.cpuOptions[optionUncore]), nil
}

// packer takes CPUs in the largest whole units that fit, from the fullest parts of the machine first.
type packer struct {
	*cpuLayout
	behaviours   *Behaviours
	free, taken  cpuMask
	wanted       int
	outer, inner *grouping // NUMA nodes and sockets, the larger first
}

func (m *Managers) newPacker(free cpuMask, wanted int) *packer {
	l := m.cpus
	p := &packer{cpuLayout: l, behaviours: &m.behaviours, free: slices.Clone(free), taken: l.none(), wanted: wanted, outer: &l.nodes, inner: &l.sockets}
	if len(l.sockets.members) < len(l.nodes.members) {
		p.outer, p.inner = p.inner, p.outer
	}
	return p
}

// pack takes the CPUs that takeByTopologyNUMAPacked does in 1.37. It needs at least n free CPUs.
func (m *Managers) pack(free cpuMask, n int, byCache bool) cpuMask {
	p := m.newPacker(free, n)
	p.takeWhole(p.outer)
	p.takeWhole(p.inner)
	switch {
	case byCache && m.behaviours.PacksByRealSizes:
		p.takeWholeCachesFirst()
	case byCache:
		p.takeByCache()
	}
	p.takeWhole(&p.cores)
	if p.wanted > 0 {
		var threads []int
		for _, core := range p.ordered(&p.cores) {
			threads = append(threads, p.freeIn(&p.cores, core)...)
		}
		p.take(threads[:min(p.wanted, len(threads))])
	}
	return p.taken
}

// take counts a CPU that is taken already once more, as kubelets before 1.38 do. A cache that spans NUMA nodes comes up once
// for each, so a container can get fewer CPUs than it asked for.
func (p *packer) take(cpus []int) {
	for _, cpu := range cpus {
		p.free[cpu], p.taken[cpu] = false, true
	}
	p.wanted -= len(cpus)
}

func (p *packer) freeIn(g *grouping, group int) []int {
	return slices.DeleteFunc(slices.Clone(g.members[group]), func(cpu int) bool { return !p.free[cpu] })
}

// ordered lists the groups with a free CPU: in the order of what contains them, then by fewest free CPUs, then by ID.
func (p *packer) ordered(g *grouping) []int {
	counts := g.countIn(p.free)
	fullestFirst := func(groups []int) []int {
		slices.SortFunc(groups, func(a, b int) int { return cmp.Or(counts[a]-counts[b], a-b) })
		return slices.Compact(groups)
	}
	var order []int
	parent := p.parentOf(g)
	if parent == nil {
		for group, free := range counts {
			if free > 0 {
				order = append(order, group)
			}
		}
		return fullestFirst(order)
	}
	for _, container := range p.ordered(parent) {
		groups := p.freeIn(parent, container)
		for i, cpu := range groups {
			groups[i] = g.groupOf[cpu]
		}
		order = append(order, fullestFirst(groups)...)
	}
	return order
}

func (p *packer) parentOf(g *grouping) *grouping {
	switch g {
	case p.outer:
		return nil
	case p.inner:
		return p.outer
	case &p.caches:
		return &p.nodes
	}
	return p.inner
}

// takeWhole takes each group that is all free and no larger than what is still wanted. For sockets and cores a
// kubelet before 1.38 takes "all" to be the usual size, so it also takes the busy CPUs of a larger one.
func (p *packer) takeWhole(g *grouping) {
	if !slices.ContainsFunc(g.members, func(cpus []int) bool { return len(cpus) <= p.wanted }) {
		return
	}
	counts := g.countIn(p.free)
	for _, group := range p.ordered(g) {
		whole := len(g.members[group])
		if (g == &p.sockets || g == &p.cores) && !p.behaviours.PacksByRealSizes {
			whole = g.usualSize()
		}
		if counts[group] == whole && len(g.members[group]) <= p.wanted {
			p.take(g.members[group])
		}
	}
}

// takeByCache takes whole caches, and then the rest from the first cache that can give exactly that.
func (p *packer) takeByCache() {
	for _, cache := range p.ordered(&p.caches) {
		if p.wanted >= p.caches.usualSize() {
			p.takeWhole(&p.caches)
		}
		if p.wanted <= 0 {
			return
		}
		if cpus := p.lowestCores(cache); len(cpus) == p.wanted {
			p.take(cpus)
		}
	}
}

// takeWholeCachesFirst is takeByCache with each cache looked at once, in one order.
func (p *packer) takeWholeCachesFirst() {
	var order []int
	for _, cache := range p.ordered(&p.caches) {
		if !slices.Contains(order, cache) {
			order = append(order, cache)
		}
	}
	for _, cache := range order {
		if whole := p.caches.members[cache]; len(whole) <= p.wanted && len(p.freeIn(&p.caches, cache)) == len(whole) {
			p.take(whole)
		}
	}
	for _, cache := range order {
		if cpus := p.lowestCores(cache); len(cpus) == p.wanted {
			p.take(cpus)
		}
	}
}

// lowestCores returns the free threads of as many of the cache's cores as should cover what is wanted.
func (p *packer) lowestCores(cache int) []int {
	var cores, cpus []int
	for _, cpu := range p.freeIn(&p.caches, cache) {
		cores = append(cores, p.cores.groupOf[cpu])
	}
	slices.Sort(cores)
	cores = slices.Compact(cores)
	threads := p.cores.usualSize()
	needed, trims := ceilDiv(p.wanted, threads), p.wanted%2 == 1 && threads > 1
	if p.behaviours.CacheCoresRoundDown {
		needed, trims = p.wanted/threads, false
	}
	for _, core := range cores[:min(len(cores), needed)] {
		cpus = append(cpus, p.freeIn(&p.cores, core)...)
	}
	slices.Sort(cpus)
	if trims && len(cpus) > p.wanted {
		return cpus[:len(cpus)-1]
	}
	return cpus
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
