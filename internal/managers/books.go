package managers

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// listedNames is how many pods an assumption names.
const listedNames = 3

// Books are the allocators' state, as one admission hands it to the next. They
// keep what a list of assignments cannot: the other ways in which devices may
// have been picked, and how things would stand if an assumption were wrong.
type Books struct {
	State numa.State

	// starting has no init container finished, and lingering has none of the pods
	// released that may only be missing from the list.
	starting, lingering alternative
	// placed are the counted pods that had no entry and were given one.
	placed []types.UID
}

// alternative is the state if an assumption about some pods is wrong. Without
// any pods it is unused.
type alternative struct {
	state numa.State
	pods  []string
}

// Assignments implements nodestate.Holdings.
func (b Books) Assignments() []nodestate.Assignment {
	return Export(b.State.Assignments, b.State.Devices)
}

// Recorded returns all that the managers have given out, to dead pods too, with
// the device pools as the Node and the checkpoint describe them.
func Recorded(state *nodestate.State) Books {
	books, carried := state.Holdings().(Books)
	if !carried {
		books.State = imported(state)
	}
	return books.WithDevices(RecordedPools(state))
}

// WithDevices returns the books with other device pools.
func (b Books) WithDevices(pools []numa.DevicePool) Books {
	b.State.Devices, b.starting.state.Devices, b.lingering.state.Devices = pools, pools, pools
	return b
}

// Answer is the allocators' result, with what it rests on.
type Answer struct {
	numa.Result
	After Books
	// Uniform says that the result holds only if each device plugin reports NUMA
	// nodes for all its devices or for none.
	Uniform bool
	// Starting says that it holds only once the init containers of earlier pods
	// have finished, and Released that it holds only if some pods have ended.
	// Each is the assumption in words, or empty.
	Starting, Released string
}

// Admit puts a pod to the allocators. With starts set, the books that follow have
// its init containers finished.
func (b Books) Admit(allocators *numa.Managers, req numa.Request, starts bool) Answer {
	answer := Answer{After: b}
	answer.Result, answer.Uniform = likely(allocators, b.State, req)
	starts = starts && len(answer.Placements) > 0
	answer.After.State = startedIf(starts, answer.State, req.Pod)

	if len(b.starting.pods) > 0 {
		other, _ := likely(allocators, b.starting.state, req)
		if answer.After.starting.state = other.State; !sameOutcome(answer.Result, other) {
			answer.Starting = "the init containers of " + words.Some(b.starting.pods, listedNames) + " have finished by then, which frees their memory"
		}
	} else {
		answer.After.starting.state = answer.State
	}
	if starts && pinnedBytes(answer.After.State) < pinnedBytes(answer.State) {
		answer.After.starting.pods = append(slices.Clip(b.starting.pods), footprint.Name(req.Pod))
	}

	if len(b.lingering.pods) > 0 {
		other, _ := likely(allocators, b.lingering.state, req)
		if answer.After.lingering.state = startedIf(starts, other.State, req.Pod); admits(answer.Result) && !admits(other) {
			answer.Released = "the pod fits only if the checkpoints' entries of " + words.Some(b.lingering.pods, listedNames) +
				" are stale: no running pod in the state has that UID, though the kubelet still has a folder for it"
		}
	}
	return answer
}

// likely leaves out plugins with a mix of devices, if only those keep the answer open.
func likely(allocators *numa.Managers, state numa.State, req numa.Request) (result numa.Result, uniform bool) {
	result = allocators.Admit(state, req)
	if result.Undetermined == nil || result.Undetermined.Cause != numa.CauseUnknownDeviceNodes {
		return result, false
	}
	req.UniformPlugins = true
	narrowed := allocators.Admit(state, req)
	if open := narrowed.Undetermined; open != nil && !open.Refused() {
		return result, false
	}
	return narrowed, narrowed.Undetermined == nil || !result.Undetermined.Refused()
}

func startedIf(starts bool, state numa.State, pod *v1.Pod) numa.State {
	if starts && len(pod.Spec.InitContainers) > 0 {
		return state.Started(pod)
	}
	return state
}

func admits(r numa.Result) bool { return r.Refusal == nil && r.Undetermined == nil }

func sameOutcome(a, b numa.Result) bool {
	if a.Refusal != nil && b.Refusal != nil {
		return a.Refusal.Message == b.Refusal.Message
	}
	return admits(a) == admits(b) && slices.EqualFunc(a.Placements, b.Placements, func(x, y numa.Assignment) bool {
		return x.CPUs.Equals(y.CPUs) && slices.Equal(x.Memory, y.Memory)
	})
}

func pinnedBytes(state numa.State) (sum int64) {
	for _, a := range state.Assignments {
		for _, block := range a.Memory {
			sum += block.Size
		}
	}
	return sum
}
