package nodestate

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// asAllocated returns the pod with the resources that it was last admitted
// with, so that a resize which the kubelet has not accepted does not count.
func (s *State) asAllocated(pod *v1.Pod) *v1.Pod {
	// The first generation has never been resized, but a mirror pod may have
	// been given defaults that its static pod lacks.
	if pod.Generation == 1 && footprint.PendingResize(pod) == nil && !footprint.IsMirror(pod) {
		return pod
	}
	profile := s.profile()
	if !profile.Enabled(release.InPlacePodVerticalScaling) {
		return pod
	}
	allocation := s.allocationOf(pod)
	if !profile.Enabled(release.InPlacePodLevelResourcesVerticalScaling) || allocation.PodLevel == nil {
		allocation.PodLevel = pod.Spec.Resources
	}
	if !allocation.differsFrom(pod) {
		return pod
	}
	allocated := pod.DeepCopy()
	allocated.Spec.Resources = allocation.PodLevel
	for c := range footprint.Containers(&allocated.Spec) {
		if resources, ok := allocation.Containers[c.Name]; ok {
			c.Resources = resources
		}
	}
	return allocated
}

func (a Allocation) differsFrom(pod *v1.Pod) bool {
	for c := range footprint.Containers(&pod.Spec) {
		if resources, ok := a.Containers[c.Name]; ok && !equality.Semantic.DeepEqual(resources, c.Resources) {
			return true
		}
	}
	return !equality.Semantic.DeepEqual(a.PodLevel, pod.Spec.Resources)
}

// allocationOf reads the checkpoint or, failing that, what the kubelet reported
// of it in the pod's status.
func (s *State) allocationOf(pod *v1.Pod) Allocation {
	if s.facts.Checkpoints != nil {
		if allocation, ok := s.facts.Checkpoints.Allocations[pod.UID]; ok {
			return allocation
		}
	}
	pending := footprint.PendingResize(pod) != nil
	allocation := Allocation{Containers: map[string]v1.ResourceRequirements{}}
	for c := range footprint.Containers(&pod.Spec) {
		status := footprint.ContainerStatus(pod, c.Name)
		// A container that was allocated nothing reports no allocatedResources.
		if status == nil || status.AllocatedResources == nil && (!pending || status.Resources == nil) {
			continue
		}
		resources := c.Resources
		resources.Requests = status.AllocatedResources
		if pending && status.Resources != nil {
			resources.Limits = status.Resources.Limits
		}
		allocation.Containers[c.Name] = resources
	}
	if pending && pod.Spec.Resources != nil {
		allocation.PodLevel = podLevelFromStatus(pod)
	}
	return allocation
}

func podLevelFromStatus(pod *v1.Pod) *v1.ResourceRequirements {
	resources := *pod.Spec.Resources
	resources.Requests = maps.Clone(resources.Requests)
	for name := range resources.Requests {
		if withOverhead, ok := pod.Status.AllocatedResources[name]; ok {
			amount := footprint.Amount(name, withOverhead) - footprint.Amount(name, pod.Spec.Overhead[name])
			resources.Requests[name] = footprint.Quantity(name, max(amount, 0))
		}
	}
	return &resources
}
