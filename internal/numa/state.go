package numa

import (
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/nodestate"
)

// State is what the managers have to give and have given. Fill in the first one from the checkpoints, and get later
// ones from [Result.State] and [State.Without], which keep the fields in step.
type State struct {
	Devices []DevicePool
	// Assignments has at most one entry for each container.
	Assignments []nodestate.Assignment
	// Memory is the memory checkpoint's machine state, by NUMA node. It counts dead pods too, so put their assignments
	// in and drop them with Without. If nil it is worked out from Assignments, which is exact unless blocks on one NUMA
	// node span different sets of nodes.
	Memory map[int]nodestate.MemoryAccount
	// SharedCPUs is the CPU checkpoint's defaultCpuSet, and may be left empty. It matters only if an assignment names one
	// of them too: where cores differ in their number of threads, the kubelet can give a CPU twice and then release it.
	SharedCPUs cpuset.CPUSet
	// WithheldCPUs are not free although no assignment names them.
	WithheldCPUs cpuset.CPUSet

	// others are the further ways in which admitted pods may have landed, had they been given other devices.
	others []holdings
	// untracked is set once those ways were too many to follow.
	untracked bool
	// guessed is a resource whose unknown NUMA nodes gave rise to some of those ways.
	guessed v1.ResourceName
	// cpuCountVaries is set once those ways may differ in the number of free CPUs.
	cpuCountVaries bool
}

// holdings is the part of a state that admission changes.
type holdings struct {
	assignments []nodestate.Assignment
	memory      map[int]nodestate.MemoryAccount
	sharedCPUs  cpuset.CPUSet
}

func isEmpty(a nodestate.Assignment) bool { return len(a.CPUs)+len(a.Memory)+len(a.Devices) == 0 }

// PluginState is what the kubelet knows of a device plugin.
type PluginState int

const (
	// PluginRunning is a registered plugin.
	PluginRunning PluginState = iota
	// PluginStopped has disconnected. Its devices count as unhealthy, but the kubelet remembers their NUMA nodes.
	PluginStopped
	// PluginAwaited is in the checkpoint and has not registered since the kubelet started. Its devices are not read.
	PluginAwaited
	// PluginRemoved stopped over five minutes ago. Its resource stays a plugin's only while a pod holds some of it.
	PluginRemoved
)

// DevicePool is one device plugin's resource.
type DevicePool struct {
	Resource v1.ResourceName
	Plugin   PluginState
	// Devices has the held ones too. One with UnknownNUMA may be on any one NUMA node, or on none.
	Devices []nodestate.Device
	// Busy is how many of the first devices are held although no assignment names them.
	Busy int64
}

// maxCountedDevices is more devices than a plugin can list in one gRPC message.
const maxCountedDevices = 1 << 19

// CountedPool describes a running plugin of which only two figures are known: the Node's allocatable, and how many of
// those the other pods hold.
func CountedPool(resource v1.ResourceName, healthy, inUse int64) DevicePool {
	devices := make([]nodestate.Device, min(max(healthy, 0), maxCountedDevices))
	for i := range devices {
		devices[i] = nodestate.Device{ID: "#" + strconv.Itoa(i), UnknownNUMA: true}
	}
	return DevicePool{Resource: resource, Devices: devices, Busy: inUse}
}

// Without returns the state after the kubelet has released the assignments that are gone.
func (s State) Without(gone func(nodestate.Assignment) bool) State {
	all := s.possibilities()
	for i := range all {
		all[i] = all[i].without(gone)
	}
	return s.holding(all)
}

// Started returns the state once the pod's init containers have finished. The memory manager frees what they hold when
// the next container is created; the other managers never do.
func (s State) Started(pod *v1.Pod) State {
	all := s.possibilities()
	for i, h := range all {
		books, kept := cloneAccounts(h.memory), make([]nodestate.Assignment, 0, len(h.assignments))
		for _, a := range h.assignments {
			if a.Pod == pod.UID && isTransient(pod, a.Container) {
				for _, block := range a.Memory {
					books.release(block)
				}
				if a.Memory = nil; isEmpty(a) {
					continue
				}
			}
			kept = append(kept, a)
		}
		all[i].assignments, all[i].memory = kept, books
	}
	return s.holding(all)
}

func (s State) possibilities() []holdings {
	return append([]holdings{{s.Assignments, s.Memory, s.SharedCPUs}}, s.others...)
}

func (s State) holding(all []holdings) State {
	s.Assignments, s.Memory, s.SharedCPUs = all[0].assignments, all[0].memory, all[0].sharedCPUs
	s.others = all[1:]
	return s
}

func (h holdings) without(gone func(nodestate.Assignment) bool) holdings {
	books := cloneAccounts(h.memory)
	after := holdings{assignments: slices.DeleteFunc(slices.Clone(h.assignments), gone), memory: books, sharedCPUs: h.sharedCPUs}
	for _, a := range h.assignments {
		if !gone(a) {
			continue
		}
		for _, block := range a.Memory {
			books.release(block)
		}
		released := cpuset.New(a.CPUs...)
		for _, sibling := range after.assignments {
			if sibling.Pod == a.Pod {
				released = released.Difference(cpuset.New(sibling.CPUs...))
			}
		}
		if !released.IsEmpty() {
			after.sharedCPUs = after.sharedCPUs.Union(released)
		}
	}
	return after
}

func (s State) pool(resource v1.ResourceName) DevicePool {
	i := slices.IndexFunc(s.Devices, func(p DevicePool) bool { return p.Resource == resource })
	if i < 0 {
		return DevicePool{Resource: resource, Plugin: PluginRemoved}
	}
	return s.Devices[i]
}
