package footprint

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/apicompat"
)

// Held is what the kubelet counts for a pod that is already on the node. While
// a resize is under way that is the largest of what the spec asks, what was
// allocated and what the runtime applied; an infeasible spec does not count.
func (r Rules) Held(pod *v1.Pod) Amounts { return r.heldAsking(pod, specRequests) }

// heldAsking takes what asked gives in the place of the spec's requests.
func (r Rules) heldAsking(pod *v1.Pod, asked requestsOf) Amounts {
	if !r.status {
		return r.Requested(pod, nil)
	}
	specCounts := !r.resizeInfeasible(pod)
	var total tally
	switch r.held {
	case byPodTotals:
		r.takeLargestPodTotal(&total, pod, asked, specCounts)
	case byContainer:
		total = sumOfLargest(pod, asked, specCounts)
	default:
		total = r.sumWithOneStatus(pod, asked, specCounts)
	}
	if r.podLevel && pod.Spec.Resources != nil && resourcehelper.IsPodLevelRequestsSet(pod) {
		r.holdPodLevel(&total, pod, specCounts)
	}
	total.addList(pod.Spec.Overhead)
	return total.rounded()
}

// CountsOverheadTwice reports whether Held runs into a kubelet bug for this pod:
// the pod's status includes its overhead, which is then added again.
func (r Rules) CountsOverheadTwice(pod *v1.Pod, name v1.ResourceName) bool {
	overhead := Amount(name, pod.Spec.Overhead[name])
	if overhead == 0 || !r.podLevelStatus || r.overheadOnce {
		return false
	}
	once := r
	once.podLevelStatus = false
	held, expected := r.Held(pod), once.Held(pod)
	return held.Of(name)-expected.Of(name) >= overhead
}

func sumOfLargest(pod *v1.Pod, asked requestsOf, specCounts bool) tally {
	return peak(&pod.Spec, func(c *v1.Container, transient bool) v1.ResourceList {
		status := ContainerStatus(pod, c.Name)
		if transient || status == nil || status.Resources == nil {
			return asked(c, transient)
		}
		largest := largerOf(status.AllocatedResources, status.Resources.Requests)
		if specCounts {
			return largerOf(largest, asked(c, transient))
		}
		return largest
	})
}

// sumWithOneStatus reads one list in the status of each app container.
func (r Rules) sumWithOneStatus(pod *v1.Pod, asked requestsOf, specCounts bool) tally {
	return peak(&pod.Spec, func(c *v1.Container, transient bool) v1.ResourceList {
		status := ContainerStatus(pod, c.Name)
		isApp := slices.ContainsFunc(pod.Spec.Containers, func(app v1.Container) bool { return app.Name == c.Name })
		if !isApp || status == nil || r.held == byActuatedStatus && status.Resources == nil {
			return asked(c, transient)
		}
		reported := status.AllocatedResources
		if r.held == byActuatedStatus {
			reported = status.Resources.Requests
		}
		if specCounts {
			return largerOf(reported, asked(c, transient))
		}
		return reported
	})
}

func (r Rules) takeLargestPodTotal(total *tally, pod *v1.Pod, asked requestsOf, specCounts bool) {
	if specCounts {
		*total = peak(&pod.Spec, asked)
		r.addClaims(total, pod)
	}
	if allocated, actuated := r.podLevelStatusOf(pod); allocated != nil && actuated != nil {
		total.raiseToList(allocated)
		total.raiseToList(actuated)
		return
	}
	allocated, actuated := r.statusTotal(pod, specCounts, false), r.statusTotal(pod, specCounts, true)
	r.addClaims(&allocated, pod)
	total.raiseTo(&allocated)
	total.raiseTo(&actuated)
}

// podLevelStatusOf returns the totals in the pod's status, as far as the kubelet reads them.
func (r Rules) podLevelStatusOf(pod *v1.Pod) (allocated, actuated v1.ResourceList) {
	if !r.podLevelStatus {
		return nil, nil
	}
	allocated = apicompat.PodAllocated.Of(&pod.Status)
	if resources := apicompat.PodActuated.Of(&pod.Status); resources != nil {
		actuated = resources.Requests
	}
	if r.overheadOnce && len(pod.Spec.Overhead) > 0 {
		return less(allocated, pod.Spec.Overhead), less(actuated, pod.Spec.Overhead)
	}
	return allocated, actuated
}

// statusTotal sums the containers' actuated or allocated requests, falling back
// from the former to the latter and then to the spec.
func (r Rules) statusTotal(pod *v1.Pod, specCounts, actuated bool) tally {
	reported := func(status *v1.ContainerStatus) v1.ResourceList {
		if actuated && status.Resources != nil && status.Resources.Requests != nil {
			return status.Resources.Requests
		}
		return status.AllocatedResources
	}
	spec := &pod.Spec
	if r.removedContainers {
		spec = withRemovedContainers(pod)
	}
	return peak(spec, func(c *v1.Container, _ bool) v1.ResourceList {
		if status := ContainerStatus(pod, c.Name); status != nil && reported(status) != nil {
			return reported(status)
		}
		if specCounts {
			return c.Resources.Requests
		}
		return nil
	})
}

// withRemovedContainers returns the spec with an empty container for each that runs and is not in it.
func withRemovedContainers(pod *v1.Pod) *v1.PodSpec {
	with := func(containers []v1.Container, statuses []v1.ContainerStatus) []v1.Container {
		for i := range statuses {
			named := func(c v1.Container) bool { return c.Name == statuses[i].Name }
			if statuses[i].State.Running != nil && !slices.ContainsFunc(containers, named) {
				containers = append(slices.Clip(containers), v1.Container{Name: statuses[i].Name})
			}
		}
		return containers
	}
	return &v1.PodSpec{
		InitContainers: with(pod.Spec.InitContainers, pod.Status.InitContainerStatuses),
		Containers:     with(pod.Spec.Containers, pod.Status.ContainerStatuses),
	}
}

func (r Rules) holdPodLevel(total *tally, pod *v1.Pod, specCounts bool) {
	spec := pod.Spec.Resources.Requests
	allocated, actuated := r.podLevelStatusOf(pod)
	if !r.podLevelStatus || apicompat.PodActuated.Of(&pod.Status) == nil && (!r.overheadOnce || allocated == nil) {
		r.takePodLevel(total, spec, nil)
		return
	}
	var largest tally
	if specCounts {
		largest.addList(spec)
	}
	largest.raiseToList(allocated)
	largest.raiseToList(actuated)

	if specCounts || r.held != byPodTotals {
		r.takePodLevel(total, spec, &largest)
	}
	if r.held == byPodTotals {
		r.takePodLevel(total, allocated, &largest)
		r.takePodLevel(total, actuated, &largest)
	}
}

func (r Rules) resizeInfeasible(pod *v1.Pod) bool {
	if r.held == byAllocatedStatus || r.held == byActuatedStatus {
		return resizeField(pod) == v1.PodReasonInfeasible
	}
	pending := pendingCondition(pod)
	return pending != nil && pending.Reason == v1.PodReasonInfeasible
}
