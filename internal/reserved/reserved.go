// Package reserved works out how much of a node its kubelet keeps from pods.
package reserved

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/nodestate"
)

// defaultMemoryEviction is the default hard threshold for memory.available.
const defaultMemoryEviction = 100 << 20

// ForDaemons returns what config reserves of a resource for the system and for
// Kubernetes. A list of reserved CPUs overrides both CPU reservations.
func ForDaemons(config *nodestate.Config, name v1.ResourceName) int64 {
	if name == v1.ResourceCPU && config.ReservedSystemCPUs != "" {
		if cpus, err := cpuset.Parse(config.ReservedSystemCPUs); err == nil {
			return int64(cpus.Size()) * 1000
		}
	}
	return footprint.Sum(footprint.Amount(name, config.KubeReserved[name]), footprint.Amount(name, config.SystemReserved[name]))
}

// Unreserved returns the node's capacity of CPU or memory less ForDaemons. That
// is more than allocatable, which also leaves out huge pages and the eviction
// threshold. With a nil config it is worked back from allocatable.
func Unreserved(node *v1.Node, config *nodestate.Config, name v1.ResourceName) int64 {
	capacity := footprint.Amount(name, node.Status.Capacity[name])
	if config != nil {
		return max(capacity-ForDaemons(config, name), 0)
	}
	allocatable := footprint.Amount(name, node.Status.Allocatable[name])
	if name != v1.ResourceMemory {
		return allocatable
	}
	unreserved := footprint.Sum(allocatable, defaultMemoryEviction+hugePages(node))
	return max(min(unreserved, capacity), allocatable)
}

func hugePages(node *v1.Node) (bytes int64) {
	for name, q := range node.Status.Capacity {
		if footprint.IsHugePages(name) {
			bytes = footprint.Sum(bytes, footprint.Amount(name, q))
		}
	}
	return bytes
}
