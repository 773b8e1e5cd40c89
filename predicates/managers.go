package predicates

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// ResourceManagers is the step of the topology, CPU, memory and device managers.
// It refuses a pod whose exclusive CPUs, pinned memory or plugin devices cannot
// be had, or not on the NUMA nodes that the topology policy demands. Since it
// runs before the fit checks, such a shortage never leads to preemption.
var ResourceManagers = Check{Name: "ResourceManagers", Run: checkManagers,
	Applies: func(in Input) bool { return mayBePinned(in) && couldInvolve(in).Any() }}

func checkManagers(in Input) []Finding {
	involved, findings := involvedManagers(in)
	if !involved.Any() || slices.ContainsFunc(findings, isUnknown) {
		return findings
	}
	if gaps := missingManagerInputs(in, involved); gaps != nil {
		return gaps
	}
	machine, config := in.State.Facts().Machine, in.config()
	if !involved.NeedsMachine() {
		machine, config = nil, &defaultConfig
	}
	allocators, err := managers.New(machine, config, in.profile())
	if err != nil {
		return []Finding{unknown("a kubelet would not start with this configuration on this machine: "+err.Error(), "")}
	}
	holdings, assumptions := holdingsBefore(in, allocators)
	result := allocators.Admit(holdings, managerRequest(in, in.Pod))
	return slices.Concat(managerFindings(in, result), findings, assumptions)
}

func isUnknown(f Finding) bool { return f.Severity == Unknown }

func managerRequest(in Input, pod *v1.Pod) numa.Request {
	request := numa.Request{Pod: pod, QOS: footprint.QOS(pod, in.profile()), Resize: in.Operation == Resize && pod == in.Pod}
	if pod.UID == "" {
		keyed := *pod
		keyed.UID = footprint.Key(pod)
		request.Pod = &keyed
	}
	if in.Operation == Restart {
		request.Running = runningContainers(pod)
	}
	return request
}

// runningContainers takes a container with no status, as in a static pod, to be
// running unless it is a transient init container.
func runningContainers(pod *v1.Pod) (names []string) {
	for c, transient := range footprint.Containers(&pod.Spec) {
		if status := footprint.ContainerStatus(pod, c.Name); status == nil && !transient || status != nil && status.State.Running != nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// holdingsBefore returns the managers' state as the pod meets it.
func holdingsBefore(in Input, allocators *numa.Managers) (numa.State, []Finding) {
	holdings := managers.Recorded(in.State)
	recorded := in.State.Facts().Checkpoints != nil
	if !recorded {
		for _, name := range extendedLimits(in) {
			if managers.IsWellKnownDevice(name) {
				holdings.Devices = append(holdings.Devices, managers.CountedPool(in.State, name))
			}
		}
	}
	if in.Operation == Reboot || in.Operation == Restart && recorded {
		for i := range holdings.Devices {
			holdings.Devices[i].Plugin = numa.PluginAwaited
		}
	}
	// A kubelet releases dead pods' holdings only once it has heard of all its pods.
	if in.Operation.isStart() || !recorded {
		return holdings, nil
	}
	live := managers.Live(in.State).Insert(footprint.Key(in.Pod))
	return placeUnrecorded(in, allocators, holdings.Without(func(a numa.Assignment) bool { return !live.Has(a.Pod) }))
}

// placeUnrecorded finds room for counted pods that the checkpoints lack, such as
// one that arrived after they were read. Their share must not look free.
func placeUnrecorded(in Input, allocators *numa.Managers, holdings numa.State) (numa.State, []Finding) {
	recorded := sets.New[string]()
	for _, a := range holdings.Assignments {
		recorded.Insert(string(a.Pod))
	}
	var placed []string
	for _, pod := range in.State.Pods() {
		if recorded.Has(string(footprint.Key(pod))) {
			continue
		}
		if result := allocators.Admit(holdings, managerRequest(in, pod)); len(result.Placements) > 0 {
			holdings, placed = result.State, append(placed, footprint.Name(pod))
		}
	}
	if len(placed) == 0 {
		return holdings, nil
	}
	return holdings, []Finding{assumed("the kubelet's checkpoints have no entry for "+words.Some(placed, 3)+"; it is placed as if admitted just now", in.fetchHost())}
}

func missingManagerInputs(in Input, involved numa.Involved) []Finding {
	facts := in.State.Facts()
	needs := []nodestate.Source{nodestate.SourcePods}
	if involved.NeedsMachine() {
		needs = append(needs, nodestate.SourceMachine)
	}
	if involved.CPU {
		needs = append(needs, nodestate.SourceCPUCheckpoint)
	}
	if involved.Memory {
		needs = append(needs, nodestate.SourceMemoryCheckpoint)
	}
	if involved.Devices {
		needs = append(needs, nodestate.SourceDeviceCheckpoint)
	}
	if gaps := in.unreadable(needs...); gaps != nil {
		return gaps
	}
	if involved.NeedsMachine() && (facts.Machine == nil || facts.Checkpoints == nil) {
		return []Finding{unknown("the kubelet's topology, CPU or memory policy acts on this pod, which takes the host's topology and checkpoints to judge", in.fetchHost())}
	}
	return nil
}
