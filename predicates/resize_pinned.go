package predicates

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/release"
)

// pinner is the CPU or the memory manager.
type pinner struct {
	resource v1.ResourceName
	// title and noun name it in the kubelet's messages.
	title, noun             string
	setting, policy, static string
	allowed                 release.Gate
	signs                   sign
}

func resizeOfPinned(in Input) (findings []Finding) {
	config := in.config()
	if footprint.QOS(in.Pod, in.profile()) != v1.PodQOSGuaranteed {
		return nil
	}
	for _, p := range []pinner{
		{v1.ResourceCPU, "CPU", "CPU", "cpuManagerPolicy", config.CPUManagerPolicy, managers.StaticCPUPolicy, release.InPlacePodVerticalScalingExclusiveCPUs, staticCPUSigns},
		{v1.ResourceMemory, "Memory", "memory", "memoryManagerPolicy", config.MemoryManagerPolicy, managers.StaticMemoryPolicy, release.InPlacePodVerticalScalingExclusiveMemory, staticMemorySigns},
	} {
		switch message, frozen := p.objection(in); {
		case message == "":
		case p.policy == p.static:
			findings = append(findings, infeasible(message, fmt.Sprintf("with %s %s, a Guaranteed pod's %s cannot change", p.setting, p.static, frozen))...)
		default:
			findings = append(findings, in.withConfig(p.setting+" is not "+p.static, p.signs)...)
		}
	}
	return findings
}

// objection returns the kubelet's message under the static policy, if it has one, and what cannot change.
func (p pinner) objection(in Input) (message, frozen string) {
	const lead = "Resize is infeasible for Guaranteed Pods "
	profile, isCPU, requests := in.profile(), p.resource == v1.ResourceCPU, string(p.resource)+" requests"
	switch {
	case profile.Does(release.RefusesAnyPinnedResize):
		if !profile.Enabled(release.InPlacePodVerticalScalingExclusiveCPUs) && (isCPU || profile.Does(release.RefusesPinnedMemoryResize)) {
			return lead + "alongside " + p.title + " Manager static policy", "resources"
		}
	case !profile.Does(release.RefusesChangeOfPinned):
	case profile.Enabled(p.allowed):
		if isCPU && profile.Does(release.ResizesExclusiveCPUs) && changesPodLevelExclusiveCPUs(in) {
			return "Resize of exclusive CPUs is infeasible for Guaranteed Pods with pod-level resources when CPU allocation mode is exclusive", "exclusive CPUs under pod-level resources"
		}
	case len(resizedFor(in, p.resource)) == 0:
	case profile.Does(release.NamesAllocationMode):
		return lead + "when " + p.noun + " allocation mode is exclusive", requests
	default:
		return fmt.Sprintf("%salongside %s Manager policy %q", lead, p.title, p.static), requests
	}
	return "", ""
}

func changesPodLevelExclusiveCPUs(in Input) bool {
	if !resourcehelper.IsPodLevelResourcesSet(in.Pod) {
		return false
	}
	before, after := exclusiveCPUsOf(in.Allocated, in.profile()), exclusiveCPUsOf(in.Pod, in.profile())
	if !resourcehelper.IsPodLevelResourcesSet(in.Allocated) && slices.Max(before) > 0 {
		return true
	}
	return in.profile().Enabled(release.PodLevelResourceManagers) && !slices.Equal(before, after)
}

// exclusiveCPUsOf lists the whole CPUs of the pod itself, and then of each container that is Guaranteed by itself.
func exclusiveCPUsOf(pod *v1.Pod, profile release.Profile) []int64 {
	whole := func(requests v1.ResourceList) int64 {
		if milli := footprint.Amount(v1.ResourceCPU, requests[v1.ResourceCPU]); milli%1000 == 0 {
			return milli / 1000
		}
		return 0
	}
	counts := []int64{0}
	if pod.Spec.Resources != nil {
		counts[0] = whole(pod.Spec.Resources.Requests)
	}
	for c := range footprint.Containers(&pod.Spec) {
		count := int64(0)
		if footprint.QOS(&v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{*c}}}, profile) == v1.PodQOSGuaranteed {
			count = whole(c.Resources.Requests)
		}
		counts = append(counts, count)
	}
	return counts
}
