package footprint

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/apicompat"
)

// Allocation is the resources that a pod was last admitted with.
type Allocation struct {
	Containers map[string]v1.ResourceRequirements
	PodLevel   *v1.ResourceRequirements
}

// WasNeverResized reports whether the pod's spec is sure to be its allocation.
func WasNeverResized(pod *v1.Pod) bool { return pod.Generation == 1 && PendingResize(pod) == nil }

// AsAllocated returns the pod with the resources that it was last admitted with,
// so that a resize which the kubelet has not accepted does not count. Without the
// checkpoint's entry it goes by the status. It returns pod itself if nothing differs.
func (r Rules) AsAllocated(pod *v1.Pod, recorded *Allocation) *v1.Pod {
	var allocation Allocation
	switch {
	case !r.status, recorded == nil && r.IsAllocatedByContainer(pod) && asksWhatItHas(pod):
		return pod
	case recorded != nil:
		allocation = *recorded
	default:
		allocation = r.reportedAllocation(pod)
	}
	if !r.podLevelStatus || allocation.PodLevel == nil {
		allocation.PodLevel = pod.Spec.Resources
	}
	if r.held == byAllocatedStatus {
		allocation = allocation.withLimitsOf(pod)
	}
	if !allocation.differsFrom(pod) {
		return pod
	}
	allocated := pod.DeepCopy()
	allocated.Spec.Resources = allocation.PodLevel
	for c := range Containers(&allocated.Spec) {
		if resources, ok := allocation.Containers[c.Name]; ok {
			c.Resources = resources
		}
	}
	return allocated
}

// IsAllocatedByContainer reports whether the containers' allocatedResources are
// all that the status says of the pod's allocated requests.
func (r Rules) IsAllocatedByContainer(pod *v1.Pod) bool {
	return r.held != byActuatedStatus && pod.Spec.Resources == nil && PendingResize(pod) == nil
}

// HeldAsAllocated is Held of AsAllocated for a pod that IsAllocatedByContainer and
// has no checkpoint entry. It spares comparing the spec with the status.
func (r Rules) HeldAsAllocated(pod *v1.Pod) Amounts {
	return r.heldAsking(pod, func(c *v1.Container, _ bool) v1.ResourceList { return allocatedRequests(pod, c) })
}

func allocatedRequests(pod *v1.Pod, c *v1.Container) v1.ResourceList {
	if status := ContainerStatus(pod, c.Name); status != nil && status.AllocatedResources != nil {
		return status.AllocatedResources
	}
	return c.Resources.Requests
}

func asksWhatItHas(pod *v1.Pod) bool {
	for c := range Containers(&pod.Spec) {
		if !sameAmounts(allocatedRequests(pod, c), c.Resources.Requests) {
			return false
		}
	}
	return true
}

// withLimitsOf completes an allocation that has only requests.
func (a Allocation) withLimitsOf(pod *v1.Pod) Allocation {
	a.Containers = maps.Clone(a.Containers)
	for c := range Containers(&pod.Spec) {
		if resources, ok := a.Containers[c.Name]; ok {
			a.Containers[c.Name] = withRequests(c.Resources, resources.Requests)
		}
	}
	return a
}

func (a Allocation) differsFrom(pod *v1.Pod) bool {
	for c := range Containers(&pod.Spec) {
		if resources, ok := a.Containers[c.Name]; ok && !equality.Semantic.DeepEqual(resources, c.Resources) {
			return true
		}
	}
	return !equality.Semantic.DeepEqual(a.PodLevel, pod.Spec.Resources)
}

// reportedAllocation returns what the kubelet has said of its checkpoint in the pod's status.
func (r Rules) reportedAllocation(pod *v1.Pod) Allocation {
	pending := PendingResize(pod) != nil || resizeField(pod) == "Proposed"
	unseen := pod.Generation > max(pod.Status.ObservedGeneration, 1)
	allocation := Allocation{Containers: map[string]v1.ResourceRequirements{}}
	for c := range Containers(&pod.Spec) {
		status := ContainerStatus(pod, c.Name)
		// A container that was allocated nothing reports no allocatedResources.
		if status == nil || status.AllocatedResources == nil && (!pending || status.Resources == nil) {
			continue
		}
		requests := status.AllocatedResources
		// 1.32 reports them only under a gate of their own.
		if requests == nil && r.held == byActuatedStatus && len(c.Resources.Requests) > 0 {
			requests = status.Resources.Requests
		}
		resources := withRequests(c.Resources, requests)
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
		if withOverhead, ok := apicompat.PodAllocated.Of(&pod.Status)[name]; ok && resourcehelper.IsSupportedPodLevelResource(name) {
			request := withOverhead.DeepCopy()
			if request.Sub(pod.Spec.Overhead[name]); request.Sign() >= 0 {
				requests[name] = request
			}
		}
	}
	return requests
}

// AsAsked returns a copy of the pod whose status tells of no other resources than its spec's.
func AsAsked(pod *v1.Pod) *v1.Pod {
	pod = pod.DeepCopy()
	for c := range Containers(&pod.Spec) {
		if status := ContainerStatus(pod, c.Name); status != nil {
			status.AllocatedResources, status.Resources = c.Resources.Requests, &c.Resources
		}
	}
	apicompat.PodAllocated.Set(&pod.Status, nil)
	apicompat.PodActuated.Set(&pod.Status, nil)
	pod.Status.Resize = "" // older kubelets set nothing else
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.PodResizePending })
	return pod
}
