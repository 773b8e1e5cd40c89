package managers

import (
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

// imported converts holdings that no admission of ours has made.
func imported(state *nodestate.State) (held numa.State) {
	assignments := state.Holdings().Assignments()
	for _, a := range assignments {
		held.Assignments = append(held.Assignments, importAssignment(a))
	}
	// The checkpoints' totals go only with the checkpoints' own entries.
	facts := state.Facts()
	if c := facts.Checkpoints; c != nil && (len(assignments)+len(c.Assignments) == 0 || reflect.DeepEqual(assignments, c.Assignments)) {
		held.Memory, held.SharedCPUs = importAccounts(c), cpuset.New(c.SharedCPUs...)
		held.WithheldCPUs = unaccountedCPUs(facts.Machine, held)
	}
	return held
}

// unaccountedCPUs are neither shared nor assigned. The kubelet hands out only shared ones.
func unaccountedCPUs(machine *nodestate.Machine, held numa.State) cpuset.CPUSet {
	if machine == nil || held.SharedCPUs.IsEmpty() {
		return cpuset.New()
	}
	known := held.SharedCPUs
	for _, a := range held.Assignments {
		known = known.Union(a.CPUs)
	}
	var rest []int
	for _, cpu := range machine.CPUs {
		if !known.Contains(cpu.ID) {
			rest = append(rest, cpu.ID)
		}
	}
	return cpuset.New(rest...)
}

func importAccounts(checkpoints *nodestate.Checkpoints) map[int]numa.MemoryAccount {
	if len(checkpoints.MemoryAccounts) == 0 {
		return nil
	}
	accounts := map[int]numa.MemoryAccount{}
	for id, account := range checkpoints.MemoryAccounts {
		accounts[id] = numa.MemoryAccount{Blocks: account.Blocks, Group: numa.NodesOf(account.Group...), Used: account.Used}
	}
	return accounts
}

func importAssignment(a nodestate.Assignment) numa.Assignment {
	imported := numa.Assignment{Pod: a.Pod, Container: a.Container, Affinity: numa.NodesOf(a.NUMANodes...), CPUs: cpuset.New(a.CPUs...)}
	for _, block := range a.Memory {
		imported.Memory = append(imported.Memory, numa.MemoryBlock{Resource: block.Resource, Size: block.Bytes, Nodes: numa.NodesOf(block.NUMANodes...)})
	}
	if len(a.Devices) > 0 {
		imported.Devices = map[v1.ResourceName][]string{}
	}
	for name, devices := range a.Devices {
		for _, device := range devices {
			imported.Devices[name] = append(imported.Devices[name], device.ID)
		}
	}
	return imported
}

// Export converts assignments, looking their devices up in pools.
func Export(assignments []numa.Assignment, pools []numa.DevicePool) []nodestate.Assignment {
	var exported []nodestate.Assignment
	for _, a := range assignments {
		e := nodestate.Assignment{Pod: a.Pod, Container: a.Container, NUMANodes: a.Affinity.IDs(), CPUs: a.CPUs.List()}
		for _, block := range a.Memory {
			e.Memory = append(e.Memory, nodestate.MemoryBlock{Resource: block.Resource, Bytes: block.Size, NUMANodes: block.Nodes.IDs()})
		}
		if len(a.Devices) > 0 {
			e.Devices = map[v1.ResourceName][]nodestate.Device{}
		}
		for _, pool := range pools {
			for _, device := range pool.Devices {
				if slices.Contains(a.Devices[pool.Resource], device.ID) {
					e.Devices[pool.Resource] = append(e.Devices[pool.Resource],
						nodestate.Device{ID: device.ID, NUMANodes: device.Nodes.IDs(), UnknownNUMA: device.NodesUnknown})
				}
			}
		}
		exported = append(exported, e)
	}
	return exported
}
