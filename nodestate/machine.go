package nodestate

import (
	v1 "k8s.io/api/core/v1"
)

// Machine is a host's topology.
type Machine struct {
	CPUs      []CPU      `json:"cpus"`
	NUMANodes []NUMANode `json:"numaNodes"`
}

// CPU is one online logical CPU.
type CPU struct {
	ID int `json:"id"`
	// Core is the lowest ID among the threads of this CPU's core.
	Core     int `json:"core"`
	Socket   int `json:"socket"`
	NUMANode int `json:"numaNode"`
	// UncoreCache identifies the last-level cache. It equals Socket on a machine
	// that reports none.
	UncoreCache int `json:"uncoreCache"`
}

// NUMANode is one NUMA node's memory.
type NUMANode struct {
	ID int `json:"id"`
	// Memory is in bytes, and includes the huge pages.
	Memory int64 `json:"memory"`
	// HugePages holds the bytes of each size, such as "hugepages-2Mi".
	HugePages map[v1.ResourceName]int64 `json:"hugePages,omitempty"`
	// Distances are to each NUMA node, in order.
	Distances []int `json:"distances,omitempty"`
}
