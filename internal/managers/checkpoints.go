package managers

import (
	"reflect"

	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

// initialState starts from holdings that no admission of ours has made.
func initialState(state *nodestate.State) (held numa.State) {
	held.Assignments = state.Holdings().Assignments()
	// The checkpoints' totals go only with the checkpoints' own entries.
	facts := state.Facts()
	if c := facts.Checkpoints; c != nil && (len(held.Assignments)+len(c.Assignments) == 0 || reflect.DeepEqual(held.Assignments, c.Assignments)) {
		held.Memory, held.SharedCPUs = c.MemoryAccounts, cpuset.New(c.SharedCPUs...)
		held.WithheldCPUs = unaccountedCPUs(facts.Machine, held)
	}
	return held
}

// unaccountedCPUs are neither shared nor assigned. The kubelet hands out only shared ones.
func unaccountedCPUs(machine *nodestate.Machine, held numa.State) cpuset.CPUSet {
	if machine == nil || held.SharedCPUs.IsEmpty() {
		return cpuset.New()
	}
	ids := held.SharedCPUs.UnsortedList()
	for _, a := range held.Assignments {
		ids = append(ids, a.CPUs...)
	}
	known := cpuset.New(ids...)
	var rest []int
	for _, cpu := range machine.CPUs {
		if !known.Contains(cpu.ID) {
			rest = append(rest, cpu.ID)
		}
	}
	return cpuset.New(rest...)
}
