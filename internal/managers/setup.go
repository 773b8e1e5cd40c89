// Package managers connects a node state to the allocators of package numa.
package managers

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/reserved"
	"github.com/nodefit/nodefit/nodestate"
)

// The policies under which the CPU and memory managers act.
const (
	StaticCPUPolicy    = "static"
	StaticMemoryPolicy = "Static"
)

// Behaviours returns what the managers of a release do.
func Behaviours(p release.Profile) numa.Behaviours {
	return numa.Behaviours{
		RequestsFromStatus:        p.Does(release.ManagersReadStatus) && p.Enabled(release.InPlacePodVerticalScaling),
		PinsPodLevelPods:          p.Does(release.ManagersHeedPodLevelGate) && !p.Enabled(release.PodLevelResources),
		AllocatesDRABackedDevices: !p.Does(release.DeviceManagerSkipsClaims) || !p.Enabled(release.DRAExtendedResource),
		DeviceHintsSpanAllNodes:   p.Does(release.DeviceHintsSpanAllNodes),
		SMTCheckBeforeReuse:       p.Does(release.SMTCheckBeforeReuse),
		MemoryReuseBeforeReading:  p.Does(release.MemoryReuseBeforeReading),
		ResizeAllocates:           p.Does(release.ResizeAllocates),
		SpreadKeepsShare:          p.Does(release.SpreadKeepsShare),
		PodLevelResourceManagers:  p.Enabled(release.PodLevelResourceManagers),
	}
}

// New returns the managers that a kubelet with this configuration starts, or why
// it would not start. machine may be nil if every policy is none.
func New(machine *nodestate.Machine, config *nodestate.Config, profile release.Profile) (*numa.Managers, error) {
	reservedCPUs, err := cpuset.Parse(config.ReservedSystemCPUs)
	if err != nil {
		return nil, fmt.Errorf("reservedSystemCPUs: %w", err)
	}
	policies := Policies(config)
	policies.ReservedCPUs = reservedCPUs
	policies.ReservedCPUCount = int((reserved.ForDaemons(config, v1.ResourceCPU) + 999) / 1000)
	policies.ReservedMemory = map[int]v1.ResourceList{}
	for _, reservation := range config.ReservedMemory {
		limits := policies.ReservedMemory[reservation.NUMANode]
		if limits == nil {
			limits = v1.ResourceList{}
		}
		for name, q := range reservation.Limits {
			limits[name] = q
		}
		policies.ReservedMemory[reservation.NUMANode] = limits
	}
	return numa.New(hardware(machine), policies, Behaviours(profile))
}

// Policies returns enough of the configuration to tell which managers act on a pod.
func Policies(config *nodestate.Config) numa.Policies {
	return numa.Policies{
		TopologyPolicy:  config.TopologyManagerPolicy,
		TopologyScope:   config.TopologyManagerScope,
		TopologyOptions: config.TopologyManagerPolicyOptions,
		CPUPolicy:       config.CPUManagerPolicy,
		CPUOptions:      config.CPUManagerPolicyOptions,
		MemoryPolicy:    config.MemoryManagerPolicy,
	}
}

// RunningMachine returns the machine as the running kubelet knows it. Its memory
// manager keeps the sizes that it found at its start, whatever huge pages have
// been added or removed since.
func RunningMachine(facts *nodestate.Facts) *nodestate.Machine {
	if facts.Machine == nil || facts.Checkpoints == nil || len(facts.Checkpoints.MemoryAccounts) == 0 {
		return facts.Machine
	}
	machine := nodestate.Machine{CPUs: facts.Machine.CPUs, NUMANodes: slices.Clone(facts.Machine.NUMANodes)}
	for i := range machine.NUMANodes {
		node := &machine.NUMANodes[i]
		totals := facts.Checkpoints.MemoryAccounts[node.ID].Total
		if memory, recorded := totals[v1.ResourceMemory]; recorded {
			node.Memory, node.HugePages = memory, maps.Clone(totals)
			delete(node.HugePages, v1.ResourceMemory)
		}
	}
	return &machine
}

func hardware(machine *nodestate.Machine) (m numa.Machine) {
	if machine == nil {
		return m
	}
	for _, cpu := range machine.CPUs {
		m.CPUs = append(m.CPUs, numa.CPU{ID: cpu.ID, Core: cpu.Core, Socket: cpu.Socket, Node: cpu.NUMANode, UncoreCache: cpu.UncoreCache})
	}
	for _, node := range machine.NUMANodes {
		m.Nodes = append(m.Nodes, numa.Node(node))
	}
	return m
}
