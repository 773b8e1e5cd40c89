package managers

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

// Carried is the allocators' state after an admission. It keeps what a list of
// assignments cannot: the other ways in which devices may have been picked.
type Carried struct{ State numa.State }

// Assignments implements nodestate.Holdings.
func (c Carried) Assignments() []nodestate.Assignment {
	return Export(c.State.Assignments, c.State.Devices)
}

// Recorded returns all that the managers have given out, to dead pods too, with
// the device pools as the Node and the checkpoint describe them.
func Recorded(state *nodestate.State) numa.State {
	var recorded numa.State
	if carried, ok := state.Holdings().(Carried); ok {
		recorded = carried.State
	} else {
		for _, a := range state.Holdings().Assignments() {
			recorded.Assignments = append(recorded.Assignments, importAssignment(a))
		}
		recorded.Memory = importAccounts(state.Facts().Checkpoints)
	}
	recorded.Devices = recordedPools(state)
	return recorded
}

// Live returns the keys of the pods that count on the node.
func Live(state *nodestate.State) sets.Set[types.UID] {
	live := sets.New[types.UID]()
	for _, pod := range state.Pods() {
		live.Insert(footprint.Key(pod))
	}
	return live
}

func importAccounts(checkpoints *nodestate.Checkpoints) map[int]numa.MemoryAccount {
	if checkpoints == nil || len(checkpoints.MemoryAccounts) == 0 {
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
