package numa

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// wholePod stands in for a container's number when the pod is aligned as one.
const wholePod = -1

// attempt is one pass of the managers over a pod, with every free choice of devices fixed.
type attempt struct {
	*Managers
	req    Request
	before holdings
	own    []nodestate.Assignment // by container number

	// Each is absent if its manager does not act on the pod.
	cpuBook    *cpuBook
	memoryBook *memoryBook
	plugins    []*deviceBook
	choices    *choices
}

func (m *Managers) newAttempt(req Request, before holdings) *attempt {
	a := &attempt{Managers: m, req: req, before: before, own: make([]nodestate.Assignment, containerCount(req.Pod))}
	for i := range a.own {
		a.own[i] = nodestate.Assignment{Pod: req.Pod.UID, Container: containerAt(req.Pod, i).Name}
	}
	for _, held := range before.assignments {
		if i := a.numberOf(held); i >= 0 {
			a.own[i] = held
		}
	}
	return a
}

// numberOf returns the container that the assignment belongs to, or -1 if it is another pod's.
func (a *attempt) numberOf(held nodestate.Assignment) int {
	if held.Pod != a.req.Pod.UID {
		return -1
	}
	return slices.IndexFunc(a.own, func(own nodestate.Assignment) bool { return own.Container == held.Container })
}

func (a *attempt) run(state State, in Involved, choices *choices) *failure {
	if in.CPU {
		if stop := cmp.Or(a.openCPUBook(state.WithheldCPUs), a.resizesHeldCPUs()); stop != nil {
			return stop
		}
	}
	if in.Memory {
		if stop := a.openMemoryBook(); stop != nil {
			return stop
		}
	}
	if in.Devices {
		a.openDeviceBooks(state, choices)
	}
	var chosen affinity
	var stop *failure
	podScope := a.policies.TopologyScope == scopePod
	if in.Topology && podScope {
		if chosen, stop = a.align(wholePod); stop != nil {
			return stop
		}
	}
	for i := range a.own {
		if in.Topology && !podScope {
			chosen, stop = a.align(i)
		}
		if stop == nil {
			stop = a.allocate(i, chosen)
		}
		if stop != nil {
			if stop.refusal != nil {
				stop.refusal.Container = a.own[i].Container
				stop.refusal.Earlier = slices.DeleteFunc(a.grants(), func(given nodestate.Assignment) bool { return a.numberOf(given) >= i })
			}
			return stop
		}
	}
	return nil
}

// align is the topology manager's decision for a container or the whole pod.
func (a *attempt) align(container int) (affinity, *failure) {
	all, stop := a.deviceHints(container)
	if stop != nil {
		return affinity{}, stop
	}
	all = append(all, a.cpuHints(container)...)
	memory, stop := a.memoryHints(container)
	if stop != nil {
		return affinity{}, stop
	}
	all = append(all, memory...)
	for _, h := range all {
		if h.among.size() > maxHintNodes {
			return affinity{}, tooManyNodes(h.among)
		}
	}
	chosen := a.merge(all)
	if !chosen.preferred && a.policies.TopologyPolicy != topologyBestEffort {
		return chosen, refuse(ReasonTopologyAffinity, "Resources cannot be allocated with Topology locality", a.alignedDemands(all)).by(obstacles(all))
	}
	return chosen, nil
}

func (a *attempt) allocate(container int, chosen affinity) *failure {
	if a.req.Resize && !a.behaviours.ResizeAllocates {
		return nil
	}
	a.own[container].NUMANodes = chosen.nodes.ids()
	if stop := a.allocateDevices(container, chosen.nodes); stop != nil {
		return stop
	}
	if stop := a.allocateCPUs(container, chosen.nodes); stop != nil {
		return stop
	}
	return a.allocateMemory(container, chosen)
}

func (a *attempt) requests(container int) v1.ResourceList {
	return a.behaviours.requests(a.req.Pod, containerAt(a.req.Pod, container))
}

// amount is what a container, or the whole pod at its peak, asks for.
func (a *attempt) amount(container int, of func(container int) int64) int64 {
	if container == wholePod {
		return peak(a.req.Pod, of)
	}
	return of(container)
}

// heldBy returns the assignments of a container, or of the whole pod.
func (a *attempt) heldBy(container int) []nodestate.Assignment {
	if container == wholePod {
		return a.own
	}
	return a.own[container : container+1]
}

func (a *attempt) placements() []nodestate.Assignment {
	var placed []nodestate.Assignment
	for _, own := range a.own {
		if !isEmpty(own) {
			placed = append(placed, own)
		}
	}
	return placed
}

// grants are the placements with each init container's memory as it was given, before later containers took it over.
func (a *attempt) grants() []nodestate.Assignment {
	granted := a.placements()
	for i, own := range granted {
		if container := a.numberOf(own); handsOn(a.req.Pod, container) && len(own.Memory) > 0 {
			request, _ := a.memoryRequest(container) // without one, the blocks stay as they are
			granted[i].Memory = slices.Clone(own.Memory)
			for j, block := range own.Memory {
				granted[i].Memory[j].Bytes = max(block.Bytes, request[block.Resource])
			}
		}
	}
	return granted
}

// after returns the holdings with all that the attempt has handed out.
func (a *attempt) after() holdings {
	others := slices.DeleteFunc(slices.Clone(a.before.assignments), func(held nodestate.Assignment) bool { return a.numberOf(held) >= 0 })
	after := holdings{assignments: append(others, a.placements()...), memory: a.before.memory, sharedCPUs: a.before.sharedCPUs}
	if a.cpuBook != nil {
		after.sharedCPUs = a.cpuBook.shared
	}
	if a.memoryBook != nil {
		after.memory = a.memoryBook.accounts
	}
	return after
}
