package nodestate

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// asAllocated returns the pod with the resources that it was last admitted
// with, so that a resize which the kubelet has not accepted does not count.
func (s *State) asAllocated(pod *v1.Pod) *v1.Pod {
	if footprint.PendingResize(pod) == nil && (pod.Generation == 1 || s.statusAgrees(pod)) {
		return pod // never resized, or not any more
	}
	return s.withAllocation(pod)
}

// statusAgrees reports whether only the status tells of a pod's allocation, and
// shows the spec's requests.
func (s *State) statusAgrees(pod *v1.Pod) bool {
	if _, recorded := s.recordedAllocation(pod); recorded || pod.Spec.Resources != nil {
		return false
	}
	for c := range footprint.Containers(&pod.Spec) {
		if status := footprint.ContainerStatus(pod, c.Name); status != nil && status.AllocatedResources != nil && !footprint.SameAmounts(status.AllocatedResources, c.Resources.Requests) {
			return false
		}
	}
	return true
}

func (s *State) recordedAllocation(pod *v1.Pod) (allocation Allocation, ok bool) {
	if s.facts.Checkpoints != nil {
		allocation, ok = s.facts.Checkpoints.Allocations[pod.UID]
	}
	return allocation, ok
}

func (s *State) withAllocation(pod *v1.Pod) *v1.Pod {
	profile := s.profile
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
	if allocation, ok := s.recordedAllocation(pod); ok {
		return allocation
	}
	pending := footprint.PendingResize(pod) != nil
	unseen := pod.Generation > max(pod.Status.ObservedGeneration, 1)
	allocation := Allocation{Containers: map[string]v1.ResourceRequirements{}}
	for c := range footprint.Containers(&pod.Spec) {
		status := footprint.ContainerStatus(pod, c.Name)
		// A container that was allocated nothing reports no allocatedResources.
		if status == nil || status.AllocatedResources == nil && (!pending || status.Resources == nil) {
			continue
		}
		resources := withRequests(c.Resources, status.AllocatedResources)
		if status.Resources != nil && (pending || !equality.Semantic.DeepEqual(resources, c.Resources)) {
			resources.Limits = status.Resources.Limits
		}
		allocation.Containers[c.Name] = resources
	}
	if (pending || unseen) && pod.Spec.Resources != nil {
		allocation.PodLevel = new(withRequests(*pod.Spec.Resources, podLevelRequests(pod)))
	}
	return allocation
}

// withRequests replaces requests. A limit that equals its request moves with it,
// as it must in a Guaranteed pod.
func withRequests(resources v1.ResourceRequirements, requests v1.ResourceList) v1.ResourceRequirements {
	limits := maps.Clone(resources.Limits)
	for name, limit := range limits {
		if request, ok := requests[name]; ok && limit.Equal(resources.Requests[name]) {
			limits[name] = request
		}
	}
	resources.Requests, resources.Limits = requests, limits
	return resources
}

// podLevelRequests works the allocated pod-level requests back from the status.
func podLevelRequests(pod *v1.Pod) v1.ResourceList {
	requests := maps.Clone(pod.Spec.Resources.Requests)
	for name := range requests {
		if withOverhead, ok := pod.Status.AllocatedResources[name]; ok && resourcehelper.IsSupportedPodLevelResource(name) {
			request := withOverhead.DeepCopy()
			if request.Sub(pod.Spec.Overhead[name]); request.Sign() >= 0 {
				requests[name] = request
			}
		}
	}
	return requests
}
