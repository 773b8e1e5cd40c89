package footprint

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/release"
)

// Rules are one kubelet's three formulas for a pod's resources: Requested for
// the pod being admitted, Held for the pods already there, and Freed for a
// victim of preemption.
type Rules struct {
	podLevel, status, podLevelStatus, podTotals, claims bool
}

// RulesOf returns the formulas of a release.
func RulesOf(p release.Profile) Rules {
	return Rules{
		podLevel:       p.Enabled(release.PodLevelResources),
		status:         p.Enabled(release.InPlacePodVerticalScaling),
		podLevelStatus: p.Enabled(release.InPlacePodLevelResourcesVerticalScaling),
		podTotals:      p.Does(release.ComparesPodTotals),
		claims:         p.Enabled(release.DRANodeAllocatableResources) && !p.Does(release.ClaimAmountsInRetiredField),
	}
}

// Requested is what a pod asks of the node. It leaves out a container's request
// for a scalar resource when skip, which may be nil, says so.
func (r Rules) Requested(pod *v1.Pod, skip func(container string, name v1.ResourceName) bool) Amounts {
	total := peak(&pod.Spec, specRequests)
	if skip != nil && len(total.others) > 0 {
		total = peak(&pod.Spec, func(c *v1.Container, _ bool) v1.ResourceList {
			requests := maps.Clone(c.Resources.Requests)
			maps.DeleteFunc(requests, func(name v1.ResourceName, _ resource.Quantity) bool { return !IsStandard(name) && skip(c.Name, name) })
			return requests
		})
	}
	r.addClaims(&total, pod)
	if r.podLevel && pod.Spec.Resources != nil {
		total.takePodLevel(pod.Spec.Resources.Requests, nil)
	}
	total.addList(pod.Spec.Overhead)
	return total.rounded()
}

// Freed is what preemption expects to gain by killing a pod. It understates a
// pod with pod-level resources, whose containers the kubelet skips entirely.
func (r Rules) Freed(pod *v1.Pod) Amounts {
	var total, overhead tally
	if !r.podLevel || !resourcehelper.IsPodLevelResourcesSet(pod) {
		total = peak(&pod.Spec, specRequests)
	}
	if pod.Spec.Resources != nil {
		total.takePodLevel(pod.Spec.Resources.Requests, nil)
	}
	for name, q := range pod.Spec.Overhead {
		if *total.slot(name) != (nanos{}) {
			overhead.addOne(name, nanosOf(q))
		}
	}
	total.add(&overhead)
	return total.rounded()
}

// takePodLevel replaces the totals of the resources in list that can be set for
// a whole pod. The new values come from values, or else from list itself.
func (t *tally) takePodLevel(list v1.ResourceList, values *tally) {
	for name, q := range list {
		switch {
		case !resourcehelper.IsSupportedPodLevelResource(name):
		case values != nil:
			*t.slot(name) = *values.slot(name)
		default:
			*t.slot(name) = nanosOf(q)
		}
	}
}

// addClaims adds the node resources that the pod's DRA claims take.
func (r Rules) addClaims(t *tally, pod *v1.Pod) {
	if !r.claims {
		return
	}
	for _, claim := range pod.Status.NodeAllocatableResourceClaimStatuses {
		for _, mapped := range claim.Mapping {
			if mapped.Quantity != nil {
				t.addOne(mapped.Name, nanosOf(*mapped.Quantity))
			}
		}
		for _, extra := range claim.Overhead {
			if extra.PerPod != nil {
				t.addOne(extra.Name, nanosOf(*extra.PerPod))
			}
			if extra.PerContainer != nil {
				for range claim.Containers {
					t.addOne(extra.Name, nanosOf(*extra.PerContainer))
				}
			}
		}
	}
}
