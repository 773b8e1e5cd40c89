package footprint

import (
	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Held is what the kubelet counts for a pod that is already on the node. While
// a resize is under way that is the largest of what the spec asks, what was
// allocated and what the runtime applied; an infeasible spec does not count.
func (r Rules) Held(pod *v1.Pod) Amounts { return r.held(pod, specRequests) }

// held takes what asked gives in the place of the spec's requests.
func (r Rules) held(pod *v1.Pod, asked requestsOf) Amounts {
	if !r.status {
		return r.Requested(pod, nil)
	}
	specCounts := !resizeInfeasible(pod)
	var total tally
	if r.podTotals {
		r.takeLargestPodTotal(&total, pod, asked, specCounts)
	} else {
		total = sumOfLargest(pod, asked, specCounts)
		r.addClaims(&total, pod)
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
	if overhead == 0 || !r.podLevelStatus {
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

func (r Rules) takeLargestPodTotal(total *tally, pod *v1.Pod, asked requestsOf, specCounts bool) {
	if specCounts {
		*total = peak(&pod.Spec, asked)
		r.addClaims(total, pod)
	}
	status := &pod.Status
	if r.podLevelStatus && status.AllocatedResources != nil && status.Resources != nil && status.Resources.Requests != nil {
		total.raiseToList(status.AllocatedResources)
		total.raiseToList(status.Resources.Requests)
		return
	}
	allocated, actuated := statusTotal(pod, specCounts, false), statusTotal(pod, specCounts, true)
	r.addClaims(&allocated, pod)
	total.raiseTo(&allocated)
	total.raiseTo(&actuated)
}

// statusTotal sums the containers' actuated or allocated requests, falling back
// from the former to the latter and then to the spec.
func statusTotal(pod *v1.Pod, specCounts, actuated bool) tally {
	return peak(&pod.Spec, func(c *v1.Container, _ bool) v1.ResourceList {
		switch status := ContainerStatus(pod, c.Name); {
		case actuated && status != nil && status.Resources != nil && status.Resources.Requests != nil:
			return status.Resources.Requests
		case status != nil && status.AllocatedResources != nil:
			return status.AllocatedResources
		case specCounts:
			return c.Resources.Requests
		}
		return nil
	})
}

func (r Rules) holdPodLevel(total *tally, pod *v1.Pod, specCounts bool) {
	spec := pod.Spec.Resources.Requests
	if !r.podLevelStatus || pod.Status.Resources == nil {
		total.takePodLevel(spec, nil)
		return
	}
	var largest tally
	if specCounts {
		largest.addList(spec)
	}
	largest.raiseToList(pod.Status.AllocatedResources)
	largest.raiseToList(pod.Status.Resources.Requests)

	if specCounts || !r.podTotals {
		total.takePodLevel(spec, &largest)
	}
	if r.podTotals {
		total.takePodLevel(pod.Status.AllocatedResources, &largest)
		total.takePodLevel(pod.Status.Resources.Requests, &largest)
	}
}

func resizeInfeasible(pod *v1.Pod) bool {
	pending := PendingResize(pod)
	return pending != nil && pending.Reason == v1.PodReasonInfeasible
}
