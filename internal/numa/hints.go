package numa

import v1 "k8s.io/api/core/v1"

// maxHintNodes bounds the tables of subsets. The kubelet lists every subset too, for each resource of each container.
const maxHintNodes = 20

// need is a request for one resource, with what any set of NUMA nodes has of it.
type need struct {
	resource       v1.ResourceName
	asked, held    int64
	capacity, free func(nodeSet) int64
	loose          int64 // free, but on no NUMA node
	guessed        bool  // it is not known where what is free lies
}

// hints are the sets of NUMA nodes on which a manager could meet some needs. The kubelet lists the sets; here they are
// a test, so that most are never looked at.
type hints struct {
	needs   []need
	among   nodeSet            // every set lies within these nodes
	tiedTo  nodeSet            // for evidence: nodes that init containers force into the set
	allowed func(nodeSet) bool // the manager's rules other than amounts
	// obstacle, if set, words what stands in the way besides amounts. It may return "".
	obstacle func() string
}

func never(nodeSet) bool { return false }

func (h *hints) fits(nodes nodeSet) bool {
	if !h.allowed(nodes) {
		return false
	}
	for i := range h.needs {
		if h.needs[i].free(nodes) < h.needs[i].asked {
			return false
		}
	}
	return h.couldHold(nodes)
}

func (h *hints) couldHold(nodes nodeSet) bool {
	for i := range h.needs {
		if h.needs[i].capacity(nodes) < h.needs[i].asked {
			return false
		}
	}
	return true
}

// width is the size of a preferred set: the fewest nodes that would do on an empty machine.
func (h *hints) width() int {
	if fewest := h.among.narrowest(h.couldHold); fewest != 0 {
		return fewest.size()
	}
	return h.among.size()
}
