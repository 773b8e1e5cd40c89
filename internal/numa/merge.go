package numa

// affinity is the topology manager's choice for a container. No nodes means no constraint.
type affinity struct {
	nodes     nodeSet
	preferred bool
}

// merge finds the affinity that the kubelet reaches by trying every combination of one set from each resource,
// in HintMerger.Merge of 1.37.
func (m *Managers) merge(all []hints) affinity {
	nodes := m.nodes
	if len(all) > 0 {
		nodes = m.agreed(all)
	}
	switch policy := m.policies.TopologyPolicy; {
	case nodes == 0 && policy == topologyBestEffort:
		return affinity{nodes: m.compromise(all)}
	case nodes == m.nodes && policy == topologySingleNode:
		return affinity{preferred: true}
	}
	return affinity{nodes: nodes, preferred: nodes != 0}
}

// agreed returns the best set that every resource prefers, which is empty if there is none.
func (m *Managers) agreed(all []hints) nodeSet {
	width, common := all[0].width(), all[0].among
	if width > 1 && m.policies.TopologyPolicy == topologySingleNode {
		return 0
	}
	for _, h := range all[1:] {
		if h.width() != width {
			return 0
		}
		common &= h.among
	}
	var best nodeSet
	for nodes := range common.subsets() {
		if nodes.size() == width && (best == 0 || m.closer(nodes, best)) && fitsAll(all, nodes) {
			if best = nodes; m.distances == nil {
				break
			}
		}
	}
	return best
}

func fitsAll(all []hints, nodes nodeSet) bool {
	for i := range all {
		if !all[i].fits(nodes) {
			return false
		}
	}
	return true
}

// compromise picks among all intersections of one set from each resource. It aims for the width that the most
// demanding resource needs as things stand, and failing that comes as near as it can, from below first.
func (m *Managers) compromise(all []hints) nodeSet {
	common, aim := m.nodes, 0
	var possible []hints
	for _, h := range all {
		// A resource that fits nowhere has no say.
		if fewest := h.among.narrowest(h.fits); fewest != 0 {
			possible, common, aim = append(possible, h), common&h.among, max(aim, fewest.size())
		}
	}
	if len(possible) == 0 {
		return m.nodes
	}
	miss := func(nodes nodeSet) int {
		if nodes.size() > aim {
			return nodes.size()
		}
		return aim - nodes.size()
	}
	reachable := intersections(possible, common)
	best, index := nodeSet(0), 0
	for nodes := range common.subsets() {
		index++
		if reachable[index] != 0 && (best == 0 || miss(nodes) < miss(best) || miss(nodes) == miss(best) && m.closer(nodes, best)) {
			best = nodes
		}
	}
	if best == 0 {
		return m.nodes
	}
	return best
}

// intersections marks, in a table over the subsets of common, those that are an intersection of one set for each need.
//
// Two sets both cover s exactly when their intersection does. So multiplying the counts of supersets, and undoing the
// summation, counts the pairs with each intersection in n·2ⁿ steps rather than 4ⁿ.
func intersections(all []hints, common nodeSet) []int64 {
	reachable := make([]int64, 1<<common.size())
	reachable[len(reachable)-1] = 1
	offered := make([]int64, len(reachable))
	for _, h := range all {
		clear(offered)
		for nodes := range h.among.subsets() {
			if h.fits(nodes) {
				offered[common.pack(nodes)] = 1
			}
		}
		addSupersets(offered, 1)
		// Memory and each size of huge page have the same sets, but choose among them separately.
		for range h.needs {
			addSupersets(reachable, 1)
			for i := range reachable {
				reachable[i] *= offered[i]
			}
			addSupersets(reachable, -1)
			for i := range reachable {
				reachable[i] = min(reachable[i], 1)
			}
		}
	}
	return reachable
}

// addSupersets adds to each entry those of its supersets. A sign of -1 undoes that.
func addSupersets(table []int64, sign int64) {
	for bit := 1; bit < len(table); bit <<= 1 {
		for i := bit; i < len(table); i = (i + 1) | bit {
			table[i^bit] += sign * table[i]
		}
	}
}

// closer compares two sets of one size. It is false unless prefer-closest-numa-nodes is on.
func (m *Managers) closer(a, b nodeSet) bool {
	return m.distances != nil && m.span(a) < m.span(b)
}

func (m *Managers) span(nodes nodeSet) int {
	sum := 0
	for from := range nodes.all() {
		row := m.distances[from]
		for to := range nodes.all() {
			sum += row[to]
		}
	}
	return sum
}
