package lifecycle

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// withAssignedDevices does what the device manager does before the fit checks.
// For a pod that holds devices, it raises allocatable to at least the number of
// devices in use, so that the pod outlives a plugin's absence.
func withAssignedDevices(state *nodestate.State, placement predicates.Placement) *nodestate.State {
	if placement.After == nil || !slices.ContainsFunc(placement.Assignments, func(a nodestate.Assignment) bool { return len(a.Devices) > 0 }) {
		return state
	}
	inUse := map[v1.ResourceName]sets.Set[string]{}
	for _, a := range placement.After.Assignments() {
		for name, devices := range a.Devices {
			if inUse[name] == nil {
				inUse[name] = sets.New[string]()
			}
			for _, device := range devices {
				inUse[name].Insert(device.ID)
			}
		}
	}
	node := *state.Node()
	node.Status.Allocatable = v1.ResourceList{}
	maps.Copy(node.Status.Allocatable, state.Node().Status.Allocatable)
	for name, ids := range inUse {
		allocatable, _ := state.Allocatable(name)
		node.Status.Allocatable[name] = footprint.Quantity(name, max(allocatable, int64(ids.Len())))
	}
	return state.WithNode(&node)
}
