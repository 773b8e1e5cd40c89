package numa

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// Machine is the hardware as the kubelet discovers it.
type Machine struct {
	CPUs  []CPU // online CPUs
	Nodes []Node
}

// CPU is one hardware thread.
type CPU struct {
	ID     int
	Core   int // need only be unique within its socket
	Socket int
	Node   int
	// UncoreCache is the ID of the CPU's level 3 cache. The kubelet takes the socket's ID in its place when there is no
	// such cache, or when the cache has exactly as many CPUs as the NUMA node.
	UncoreCache int
}

// Node is one NUMA node.
type Node struct {
	ID     int
	Memory int64 // bytes, huge pages included
	// HugePages holds bytes by resource name, such as hugepages-2Mi. It names every page size that the kernel offers,
	// even those with no pages.
	HugePages map[v1.ResourceName]int64
	Distances []int // indexed by node ID; only prefer-closest-numa-nodes reads them
}

// nodeSet checks that the description holds together and returns the NUMA nodes.
func (m Machine) nodeSet() (NodeSet, error) {
	var nodes NodeSet
	for _, node := range m.Nodes {
		one := NodesOf(node.ID)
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
		case nodes&NodesOf(cpu.Node) == 0:
			return 0, fmt.Errorf("CPU %d is on NUMA node %d, which the machine does not have", cpu.ID, cpu.Node)
		}
		seen[cpu.ID] = true
	}
	return nodes, nil
}
