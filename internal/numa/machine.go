package numa

import (
	"fmt"

	"github.com/nodefit/nodefit/nodestate"
)

// nodesIn checks that the description holds together and returns the NUMA nodes.
func nodesIn(m *nodestate.Machine) (nodeSet, error) {
	var nodes nodeSet
	for _, node := range m.NUMANodes {
		one := nodesOf(node.ID)
		if one == 0 {
			return 0, fmt.Errorf("NUMA node %d is outside the kubelet's range of 0 to %d", node.ID, maxNodes-1)
		}
		if nodes.covers(one) {
			return 0, fmt.Errorf("NUMA node %d is listed twice", node.ID)
		}
		nodes |= one
	}
	seen := make(map[int]bool, len(m.CPUs))
	for _, cpu := range m.CPUs {
		switch {
		case cpu.ID < 0:
			return 0, fmt.Errorf("CPU %d has a negative ID", cpu.ID)
		case seen[cpu.ID]:
			return 0, fmt.Errorf("CPU %d is listed twice", cpu.ID)
		case nodes&nodesOf(cpu.NUMANode) == 0:
			return 0, fmt.Errorf("CPU %d is on NUMA node %d, which the machine does not have", cpu.ID, cpu.NUMANode)
		}
		seen[cpu.ID] = true
	}
	return nodes, nil
}
