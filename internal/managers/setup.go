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
	fromStatus := p.Does(release.ManagersReadStatus) && p.Enabled(release.InPlacePodVerticalScaling)
	return numa.Behaviours{
		RequestsFromStatus:       fromStatus,
		SidecarsFromStatus:       fromStatus && p.Does(release.ResizesSidecars),
		PinsPodLevelPods:         !p.Does(release.ManagersSkipPodLevelPods) || p.Does(release.ManagersHeedPodLevelGate) && !p.Enabled(release.PodLevelResources),
		PodLevelResourceManagers: p.Enabled(release.PodLevelResourceManagers),
		NamesShortages:           p.Does(release.ManagersNameShortages),
		ResizeAllocates:          p.Does(release.ResizeAllocates),
		ResizesExclusiveCPUs:     p.Does(release.ResizesExclusiveCPUs) && p.Enabled(release.InPlacePodVerticalScalingExclusiveCPUs),

		AllocatesDRABackedDevices: !p.Does(release.DeviceManagerSkipsClaims) || !p.Enabled(release.DRAExtendedResource),
		DeviceHintsSpanAllNodes:   p.Does(release.DeviceHintsSpanAllNodes),

		SMTCheckBeforeReuse:   p.Does(release.SMTCheckBeforeReuse),
		SMTErrorHidesShortage: p.Does(release.SMTErrorHidesShortage),
		CacheCoresRoundDown:   p.Does(release.CacheCoresRoundDown),
		PacksByRealSizes:      p.Does(release.PacksByRealSizes),
		SpreadKeepsShare:      p.Does(release.SpreadKeepsShare),
		SpreadKeepsItsPlan:    p.Does(release.SpreadKeepsItsPlan),

		NoMemoryManager:          !p.Enabled(release.MemoryManager),
		MemoryIgnoresGroups:      p.Does(release.MemoryIgnoresGroups),
		MemoryReuseBeforeReading: p.Does(release.MemoryReuseBeforeReading),
		MemoryHintsByContainer:   p.Does(release.MemoryHintsByContainer),
	}
}

// CheckOptions returns why the release does not start with the policies' options. Under the policy none, the
// topology manager does not look at its own.
func CheckOptions(policies numa.Policies, p release.Profile) error {
	if policies.TopologyPolicy != "" && policies.TopologyPolicy != "none" {
		if err := p.CheckOptions(release.TopologyManagerOptions, policies.TopologyOptions); err != nil {
			return fmt.Errorf("topologyManagerPolicyOptions: %w", err)
		}
	}
	if err := p.CheckOptions(release.CPUManagerOptions, policies.CPUOptions); err != nil {
		return fmt.Errorf("cpuManagerPolicyOptions: %w", err)
	}
	return nil
}

// Setup is all that a kubelet's allocators are made from. A state never changes
// what these point to, so equal setups make equal allocators.
type Setup struct {
	// Machine may be nil if every policy is none.
	Machine *nodestate.Machine
	// Running is the checkpoints of a kubelet that runs, and nil for one that starts.
	Running    *nodestate.Checkpoints
	Config     *nodestate.Config
	Behaviours numa.Behaviours
}

// New returns the managers that a kubelet with this configuration starts, or why
// it would not start.
func New(machine *nodestate.Machine, config *nodestate.Config, profile release.Profile) (*numa.Managers, error) {
	return Setup{Machine: machine, Config: config, Behaviours: Behaviours(profile)}.allocators()
}

func (s Setup) allocators() (*numa.Managers, error) {
	config := s.Config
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
	return numa.New(s.knownMachine(), policies, s.Behaviours)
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

// knownMachine returns the machine as the kubelet knows it. A running memory
// manager keeps the sizes that it found at its start, whatever huge pages have
// been added or removed since.
func (s Setup) knownMachine() *nodestate.Machine {
	if s.Machine == nil || s.Running == nil || len(s.Running.MemoryAccounts) == 0 {
		return s.Machine
	}
	machine := nodestate.Machine{CPUs: s.Machine.CPUs, NUMANodes: slices.Clone(s.Machine.NUMANodes)}
	for i := range machine.NUMANodes {
		node := &machine.NUMANodes[i]
		totals := s.Running.MemoryAccounts[node.ID].Total
		if memory, recorded := totals[v1.ResourceMemory]; recorded {
			node.Memory, node.HugePages = memory, maps.Clone(totals)
			delete(node.HugePages, v1.ResourceMemory)
		}
	}
	return &machine
}
