package numa

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/nodestate"
)

// NoNode is the ID of the view that gathers devices on no known NUMA node.
const NoNode = -1

// NodeView is what one NUMA node has and who holds it.
type NodeView struct {
	ID                     int
	FreeCPUs, ReservedCPUs cpuset.CPUSet
	HeldCPUs               []HeldCPUs
	WithheldCPUs           cpuset.CPUSet
	// Memory is empty unless the memory manager's policy is Static. It leaves out sizes of which there are no pages.
	Memory []MemoryView
	// MemoryGroup are the nodes that new memory here must span exactly. It is empty while none is held.
	MemoryGroup []int
	Devices     []DeviceView
}

// Holder names a container.
type Holder struct {
	Pod       types.UID
	Container string
}

// HeldCPUs are a container's CPUs on one NUMA node. An init container's overlap those of the containers that reuse them.
type HeldCPUs struct {
	Holder
	CPUs cpuset.CPUSet
}

// MemoryView is one kind of memory on one NUMA node, in bytes.
type MemoryView struct {
	Resource             v1.ResourceName
	Free, Reserved, Used int64
	Blocks               []HeldMemory
}

// HeldMemory is a block that includes the NUMA node. The kubelet does not record how it divides among its nodes.
type HeldMemory struct {
	Holder
	nodestate.MemoryBlock
}

// DeviceView is one device. It is free if it is healthy and has no holders.
type DeviceView struct {
	Resource v1.ResourceName
	nodestate.Device
	Holders []Holder
}

// View lists the NUMA nodes in order, followed by [NoNode] if any device belongs there.
func (m *Managers) View(state State) []NodeView {
	books := m.accountsOf(state.possibilities()[0])
	devices := deviceViews(state)
	devicesWhere := func(keep func(on nodeSet) bool) []DeviceView {
		return slices.DeleteFunc(slices.Clone(devices), func(d DeviceView) bool { return !keep(locatedOn(&d.Device)) })
	}
	var views []NodeView
	for id := range m.nodes.all() {
		view := m.cpuView(id, state)
		view.Memory = m.memoryViews(id, books, state.Assignments)
		if books[id].Blocks > 0 {
			view.MemoryGroup = books[id].Group
		}
		view.Devices = devicesWhere(func(on nodeSet) bool { return on.covers(nodesOf(id)) })
		views = append(views, view)
	}
	if loose := devicesWhere(func(on nodeSet) bool { return on&m.nodes == 0 }); len(loose) > 0 {
		views = append(views, NodeView{ID: NoNode, Devices: loose})
	}
	return views
}

func (m *Managers) cpuView(id int, state State) NodeView {
	here := m.cpus.set(m.cpus.where(func(cpu int) bool { return m.cpus.nodeOf[cpu] == id }))
	view := NodeView{ID: id, ReservedCPUs: here.Intersection(m.cpus.set(m.reservedCPUs))}
	view.WithheldCPUs = here.Difference(view.ReservedCPUs).Intersection(state.WithheldCPUs)
	view.FreeCPUs = here.Difference(view.ReservedCPUs).Difference(view.WithheldCPUs)
	for _, a := range state.Assignments {
		if held := cpuset.New(a.CPUs...).Intersection(here); !held.IsEmpty() {
			view.HeldCPUs = append(view.HeldCPUs, HeldCPUs{Holder{a.Pod, a.Container}, held})
			view.FreeCPUs = view.FreeCPUs.Difference(held)
		}
	}
	return view
}

func (m *Managers) memoryViews(id int, books accounts, assignments []nodestate.Assignment) []MemoryView {
	var views []MemoryView
	for _, name := range slices.Sorted(maps.Keys(m.memory)) {
		kind := m.memory[name]
		if kind.allocatable[id]+kind.reserved[id] == 0 {
			continue
		}
		view := MemoryView{Resource: name, Free: books.free(name, kind)[id], Reserved: kind.reserved[id], Used: books[id].Used[name]}
		for _, a := range assignments {
			for _, block := range a.Memory {
				if block.Resource == name && block.Bytes > 0 && spanned(block).covers(nodesOf(id)) {
					view.Blocks = append(view.Blocks, HeldMemory{Holder{a.Pod, a.Container}, block})
				}
			}
		}
		views = append(views, view)
	}
	return views
}

func deviceViews(state State) []DeviceView {
	var views []DeviceView
	for _, pool := range state.Devices {
		holders := map[string][]Holder{}
		for _, a := range state.Assignments {
			for _, d := range a.Devices[pool.Resource] {
				holders[d.ID] = append(holders[d.ID], Holder{a.Pod, a.Container})
			}
		}
		for _, d := range pool.Devices {
			d.Unhealthy = d.Unhealthy || pool.Plugin != PluginRunning
			views = append(views, DeviceView{Resource: pool.Resource, Device: d, Holders: holders[d.ID]})
		}
	}
	return views
}
