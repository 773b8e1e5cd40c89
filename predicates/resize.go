package predicates

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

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
		if transient && !in.profile().Enabled(release.InPlacePodVerticalScalingInitContainers) {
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
	if in.State.Facts().CgroupVersion == 1 {
		return nil
	}
	for _, c := range resizedFor(in, v1.ResourceMemory) {
		restarts := slices.Contains(c.before.ResizePolicy, v1.ContainerResizePolicy{ResourceName: v1.ResourceMemory, RestartPolicy: v1.RestartContainer})
		if restarts || !maySwap(in, in.Allocated, c.before) && !maySwap(in, in.Pod, c.after) {
			continue
		}
		if in.config().MemorySwap.SwapBehavior != "LimitedSwap" {
			return in.withConfig("memorySwap.swapBehavior is NoSwap", swapSigns)
		}
		return infeasible("In-place resize of containers with swap is not supported.",
			"container "+c.after.Name+" may swap, so its memory request can change only with resizePolicy RestartContainer")
	}
	return nil
}

func maySwap(in Input, pod *v1.Pod, c *v1.Container) bool {
	return !footprint.IsCritical(pod) && footprint.QOS(pod, in.profile()) == v1.PodQOSBurstable &&
		!c.Resources.Requests[v1.ResourceMemory].Equal(c.Resources.Limits[v1.ResourceMemory])
}

func resizeOfVolumes(in Input) []Finding {
	if !in.profile().Enabled(release.InPlacePodVerticalScalingMemoryBackedVolumes) || !footprint.MemoryVolumesDiffer(in.Allocated, in.Pod) {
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

func resizeOfPinned(in Input) (findings []Finding) {
	profile, config := in.profile(), in.config()
	if footprint.QOS(in.Pod, profile) != v1.PodQOSGuaranteed {
		return nil
	}
	for _, manager := range []struct {
		resource                       v1.ResourceName
		title, setting, policy, static string
		allowed                        release.Gate
		signs                          sign
	}{
		{v1.ResourceCPU, "CPU", "cpuManagerPolicy", config.CPUManagerPolicy, "static", release.InPlacePodVerticalScalingExclusiveCPUs, staticCPUSigns},
		{v1.ResourceMemory, "Memory", "memoryManagerPolicy", config.MemoryManagerPolicy, "Static", release.InPlacePodVerticalScalingExclusiveMemory, staticMemorySigns},
	} {
		switch {
		case profile.Enabled(manager.allowed) || len(resizedFor(in, manager.resource)) == 0:
		case manager.policy == manager.static:
			findings = append(findings, infeasible(
				fmt.Sprintf("Resize is infeasible for Guaranteed Pods alongside %s Manager policy %q", manager.title, manager.static),
				fmt.Sprintf("with %s %s, a Guaranteed pod's %s requests cannot change", manager.setting, manager.static, manager.resource))...)
		default:
			findings = append(findings, in.withConfig(manager.setting+" is not "+manager.static, manager.signs)...)
		}
	}
	return findings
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
		if asked > limit {
			return infeasible(fmt.Sprintf("Node didn't have enough capacity: %s, requested: %d, capacity: %d", name, asked, limit),
				fmt.Sprintf("asks %s of %s, and the whole node has %s", words.Amount(name, asked), name, words.Amount(name, limit)))
		}
	}
	return nil
}
