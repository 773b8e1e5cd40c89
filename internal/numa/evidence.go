package numa

import (
	"slices"
	"strings"
)

// demand states the need beside all that is free, as if it could be met from anywhere.
func (n need) demand(machine nodeSet) Demand {
	d := Demand{Resource: n.resource, Asked: n.asked, Held: n.held, Free: map[int]int64{}, FreeInAll: n.free(machine) + n.loose}
	for id := range machine.all() {
		d.Free[id] = n.free(nodesOf(id))
	}
	if n.guessed {
		d.Free = nil
	}
	d.WouldFit = min(d.Asked, d.FreeInAll)
	d.Short = d.WouldFit < d.Asked
	return d
}

// alignedDemands explains why no set of NUMA nodes is preferred by all resources.
func (m *Managers) alignedDemands(all []hints) []Demand {
	var demands []Demand
	for _, h := range all {
		width := 1
		if m.policies.TopologyPolicy != topologySingleNode {
			width = h.width()
		}
		for _, n := range h.needs {
			d := n.demand(m.nodes)
			d.Width, d.TiedTo = width, h.tiedTo.ids()
			if !n.guessed {
				fitsOn, wouldFit := h.roomFor(n, width)
				d.FitsOn, d.WouldFit, d.Short = fitsOn.ids(), wouldFit, fitsOn == 0
			}
			demands = append(demands, d)
		}
	}
	return demands
}

// roomFor returns where the need fits on so many nodes, and the largest request up to it that some preferred set meets.
func (h *hints) roomFor(n need, width int) (fitsOn nodeSet, wouldFit int64) {
	var mostFree, mostCapacity perNode // by size of set
	for nodes := range h.among.subsets() {
		size := nodes.size()
		if size > width {
			continue
		}
		mostCapacity[size] = max(mostCapacity[size], n.capacity(nodes))
		if h.allowed(nodes) {
			free := n.free(nodes)
			mostFree[size] = max(mostFree[size], free)
			if size == width && free >= n.asked {
				fitsOn |= nodes
			}
		}
	}
	if fitsOn != 0 {
		return fitsOn, n.asked
	}
	for size := width; size > 0; size-- {
		// A request that fewer nodes could hold would not be allowed this many.
		if most := min(mostFree[size], n.asked); most > mostCapacity[size-1] {
			return 0, most
		}
	}
	return 0, 0
}

// memoryDemands explains why no set that includes the required nodes can be given.
func (m *Managers) memoryDemands(h hints, required nodeSet, width int) []Demand {
	if h.among.narrowest(h.fits) == 0 {
		// The nodes were chosen without a hint from memory. A smaller request would have had a say.
		required, width = 0, 0
	}
	var demands []Demand
	for _, n := range h.needs {
		d := n.demand(m.nodes)
		d.Width, d.WouldFit = width, 0
		var fitsOn nodeSet
		for nodes := range h.among.subsets() {
			if nodes.covers(required) && (width == 0 || nodes.size() <= width) && h.allowed(nodes) {
				free := n.free(nodes)
				d.WouldFit = max(d.WouldFit, min(free, n.asked))
				if nodes.size() == width && free >= n.asked {
					fitsOn |= nodes
				}
			}
		}
		d.FitsOn, d.Short = fitsOn.ids(), d.WouldFit < d.Asked
		demands = append(demands, d)
	}
	return demands
}

// obstacles words what, besides amounts, kept resources from offering NUMA nodes.
func obstacles(all []hints) string {
	var found []string
	for _, h := range all {
		if h.obstacle != nil {
			found = append(found, h.obstacle())
		}
	}
	return strings.Join(slices.DeleteFunc(found, func(text string) bool { return text == "" }), "; ")
}
