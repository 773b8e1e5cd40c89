package footprint

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/release"
)

// Rules are one kubelet's three formulas for a pod's resources: Requested for
// the pod being admitted, Held for the pods already there, and Freed for a
// victim of preemption.
type Rules struct {
	podLevel, podLevelPages bool
	// status says that the kubelet keeps allocations, and counts pods by their statuses.
	status, podLevelStatus          bool
	held                            holding
	overheadOnce, removedContainers bool
	freed                           freeing
	sidecarPorts                    bool

	claims bool
	// unreadClaims is where the release has claims' amounts that nodefit cannot read, if anywhere.
	unreadClaims apicompat.Field
}

// holding is how a running pod's status counts beside its spec.
type holding uint8

const (
	byContainer holding = iota
	byAllocatedStatus
	byActuatedStatus
	byPodTotals
)

// freeing is what a victim of preemption is expected to free.
type freeing uint8

const (
	podLevelOrContainers freeing = iota
	appContainers
	effectiveRequests
)

// RulesOf returns the formulas of a release.
func RulesOf(p release.Profile) Rules {
	r := Rules{
		podLevel:          p.Enabled(release.PodLevelResources),
		podLevelPages:     p.Does(release.KnowsPodLevelHugePages),
		status:            p.Enabled(release.InPlacePodVerticalScaling),
		podLevelStatus:    p.Enabled(release.InPlacePodLevelResourcesVerticalScaling),
		overheadOnce:      p.Does(release.CountsOverheadOnce),
		removedContainers: p.Does(release.CountsRemovedContainers),
		sidecarPorts:      p.Does(release.CountsSidecarPorts),
	}
	switch {
	case p.Does(release.ComparesPodTotals):
		r.held = byPodTotals
	case p.Does(release.HoldsAllocatedStatus):
		r.held = byAllocatedStatus
	case p.Does(release.HoldsActuatedStatus):
		r.held = byActuatedStatus
	}
	switch {
	case p.Does(release.FreesAppContainers):
		r.freed = appContainers
	case p.Does(release.FreesEffectiveRequests):
		r.freed = effectiveRequests
	}
	switch {
	case !p.Enabled(release.DRANodeAllocatableResources) && !p.Follows(38): // 1.38 announces it for 1.39
	case p.Does(release.ClaimAmountsAsExtra):
		r.unreadClaims = apicompat.FieldExtraResources
	case p.Does(release.ClaimAmountsInMappings) && apicompat.ReadsClaimStatuses():
		r.claims = true
	default:
		r.unreadClaims = apicompat.FieldClaimStatuses
	}
	return r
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
		r.takePodLevel(&total, pod.Spec.Resources.Requests, nil)
	}
	total.addList(pod.Spec.Overhead)
	return total.rounded()
}

// Freed is what preemption expects to gain by killing a pod. Before 1.38 it
// understates some: the kubelet adds no sidecars, or later skips the containers
// of a pod with pod-level resources.
func (r Rules) Freed(pod *v1.Pod) Amounts {
	var total, overhead tally
	switch {
	case r.freed == appContainers:
		for i := range pod.Spec.Containers {
			total.addList(pod.Spec.Containers[i].Resources.Requests)
		}
		for i := range pod.Spec.InitContainers {
			total.raiseToList(pod.Spec.InitContainers[i].Resources.Requests)
		}
	case r.freed == effectiveRequests || !r.podLevel || !resourcehelper.IsPodLevelResourcesSet(pod):
		total = peak(&pod.Spec, specRequests)
	}
	if pod.Spec.Resources != nil && r.freed != appContainers {
		r.takePodLevel(&total, pod.Spec.Resources.Requests, nil)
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
func (r Rules) takePodLevel(t *tally, list v1.ResourceList, values *tally) {
	for name, q := range list {
		switch {
		case !resourcehelper.IsSupportedPodLevelResource(name), !r.podLevelPages && IsHugePages(name):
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
	for _, claim := range apicompat.ClaimStatuses(&pod.Status) {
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
