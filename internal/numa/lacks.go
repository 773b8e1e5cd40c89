package numa

import (
	"slices"

	"github.com/nodefit/nodefit/nodestate"
)

// Lacks reports whether the state misses something that the managers give to one of the pod's lasting containers. Init
// containers tell nothing, since their memory is released.
func (m *Managers) Lacks(state State, req Request) bool {
	in := m.policies.Involved(m.behaviours, req)
	if !in.Any() {
		return false
	}
	if m.behaviours.PodLevelResourceManagers && hasPodLevelResources(req.Pod) {
		// Which of such a pod's containers get an entry is not modelled.
		return !slices.ContainsFunc(state.Assignments, func(held nodestate.Assignment) bool { return held.Pod == req.Pod.UID })
	}
	a := m.newAttempt(req, state.possibilities()[0])
	for i, own := range a.own {
		if handsOn(req.Pod, i) {
			continue
		}
		if in.CPU && len(own.CPUs) == 0 && wholeCPUs(a.requests(i)) > 0 || in.Memory && len(own.Memory) == 0 || a.lacksDevices(state, i) {
			return true
		}
	}
	return false
}

func (a *attempt) lacksDevices(state State, container int) bool {
	for name, limit := range containerAt(a.req.Pod, container).Resources.Limits {
		if limit.Sign() > 0 && state.pool(name).Plugin != PluginRemoved && a.asksPlugin(container, name) && len(a.own[container].Devices[name]) == 0 {
			return true
		}
	}
	return false
}
