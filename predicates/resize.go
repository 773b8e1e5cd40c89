package predicates

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/reserved"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// ResizeFeasibility refuses, with the reason Infeasible, a resize that the
// kubelet will never try again. Any other check's refusal only defers a resize.
const ResizeFeasibility Stock = "ResizeFeasibility"

var resizeFeasibilityCheck = Check{Name: ResizeFeasibility.Name(), Run: checkResize,
	Applies: func(in Input) bool { return in.Operation == Resize && in.Allocated != nil }}

func checkResize(in Input) []Finding {
	return slices.Concat(resizeSupport(in), resizeWithSwap(in), resizeOfVolumes(in), resizeOfPinned(in), resizeBeyondNode(in))
}

func infeasible(message, text string) []Finding {
	return []Finding{Reject(v1.PodReasonInfeasible, message, Note{Text: text})}
}

func resizeSupport(in Input) []Finding {
	switch profile := in.profile(); {
	case in.State.OS() == v1.Windows && profile.Does(release.HoldsActuatedStatus):
		return infeasible("Resizing Windows pods is not supported", "Windows nodes cannot resize pods")
	case in.State.OS() == v1.Windows:
		return infeasible("In-place pod resize is not supported on Windows", "Windows nodes cannot resize pods")
	case !profile.Enabled(release.InPlacePodVerticalScaling):
		return infeasible("InPlacePodVerticalScaling is disabled", "the kubelet has feature gate InPlacePodVerticalScaling off")
	case profile.Does(release.RefusesStaticPodResize) && footprint.IsStatic(in.Pod):
		return infeasible("In-place resize of static-pods is not supported", "kubelet "+profile.String()+" cannot resize a static pod")
	}
	return in.withGate(release.InPlacePodVerticalScaling, refused(v1.PodReasonInfeasible, "InPlacePodVerticalScaling is disabled"))
}

// resized is a container before and after a resize.
type resized struct{ before, after *v1.Container }

// resizedFor returns the resizable containers whose request for a resource changes.
func resizedFor(in Input, name v1.ResourceName) []resized {
	var changed []resized
	for after, transient := range footprint.Containers(&in.Pod.Spec) {
		if !footprint.IsResizable(after, transient, in.profile()) {
			continue
		}
		for before := range footprint.Containers(&in.Allocated.Spec) {
			if before.Name == after.Name && !before.Resources.Requests[name].Equal(after.Resources.Requests[name]) {
				changed = append(changed, resized{before, after})
			}
		}
	}
	return changed
}

func resizeWithSwap(in Input) []Finding {
	limited := in.config().MemorySwap.SwapBehavior == "LimitedSwap"
	switch profile := in.profile(); {
	case profile.Does(release.RefusesPodSwapResize) && (limitsSwap(in.Pod) || limitsSwap(in.Allocated) || limited && in.Pod.Spec.Resources != nil):
		return []Finding{noted(note.Unmodelled, "the resize of a pod with a limit on swap, or with pod-level resources on a node that swaps, is not modelled", "")}
	case in.State.Facts().CgroupVersion == 1 || !profile.Does(release.RefusesSwapResize):
		return nil
	}
	for _, c := range resizedFor(in, v1.ResourceMemory) {
		restarts := slices.Contains(c.before.ResizePolicy, v1.ContainerResizePolicy{ResourceName: v1.ResourceMemory, RestartPolicy: v1.RestartContainer})
		if restarts || !maySwap(in, in.Allocated, c.before) && !maySwap(in, in.Pod, c.after) {
			continue
		}
		if !limited {
			return in.withConfig("memorySwap.swapBehavior is NoSwap", swapSigns)
		}
		return infeasible("In-place resize of containers with swap is not supported.",
			"container "+c.after.Name+" may swap, so its memory request can change only with resizePolicy RestartContainer")
	}
	return nil
}

func limitsSwap(pod *v1.Pod) bool {
	has := func(r *v1.ResourceRequirements) bool {
		_, limited := r.Limits[apicompat.ResourceSwap]
		return limited
	}
	for c := range footprint.Containers(&pod.Spec) {
		if has(&c.Resources) {
			return true
		}
	}
	return pod.Spec.Resources != nil && has(pod.Spec.Resources)
}

func maySwap(in Input, pod *v1.Pod, c *v1.Container) bool {
	return !footprint.IsCritical(pod) && footprint.QOS(pod, in.profile()) == v1.PodQOSBurstable &&
		!c.Resources.Requests[v1.ResourceMemory].Equal(c.Resources.Limits[v1.ResourceMemory])
}

func resizeOfVolumes(in Input) []Finding {
	switch profile := in.profile(); {
	case !footprint.MemoryVolumesDiffer(in.Allocated, in.Pod):
		return nil
	case profile.Enabled(release.InPlacePodVerticalScalingMemoryBackedVolumes):
	case profile.Does(release.AllocatesWholeSpec):
		return infeasible("Memory-backed emptyDir volume resize is disabled", "the kubelet has feature gate InPlacePodVerticalScalingMemoryBackedVolumes off")
	default:
		return nil
	}
	switch in.State.Facts().CgroupVersion {
	case 0:
		return []Finding{noted(note.DefaultHost, "the host has cgroup v2, which resizing a memory-backed volume needs", in.fetchHost())}
	case 1:
		return infeasible("Memory-backed emptyDir volume resize is not supported on cgroups v1", "the host has cgroup v1, where a memory-backed volume keeps its size")
	}
	return nil
}

func resizeBeyondNode(in Input) []Finding {
	profile := in.profile()
	if !profile.Does(release.OversizedResizeInfeasible) {
		return nil
	}
	if gaps := in.unreadable(nodestate.SourceNode); gaps != nil {
		return gaps
	}
	// The kubelet uses preemption's formula here.
	requested := footprint.RulesOf(profile).Freed(in.Pod)
	for _, name := range [...]v1.ResourceName{v1.ResourceMemory, v1.ResourceCPU} {
		asked, limit := requested.Of(name), reserved.Unreserved(in.State.Node(), in.State.Facts().Config, name)
		if profile.Does(release.OversizedByNodeStatus) {
			limit, _ = in.State.Allocatable(name)
		}
		if asked > limit {
			message := fmt.Sprintf("Node didn't have enough capacity: %s, requested: %d, capacity: %d", name, asked, limit)
			if profile.Does(release.HoldsAllocatedStatus) {
				message = "" // 1.31 gives none
			}
			return infeasible(message, fmt.Sprintf("asks %s of %s, and the whole node has %s", words.Amount(name, asked), name, words.Amount(name, limit)))
		}
	}
	return nil
}
