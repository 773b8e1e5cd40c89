package footprint

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/release"
)

// QOS returns the pod's class. Like the kubelet, it trusts status.qosClass and
// computes the class only when that is empty.
func QOS(pod *v1.Pod, profile release.Profile) v1.PodQOSClass {
	if pod.Status.QOSClass != "" {
		return pod.Status.QOSClass
	}
	asksAny, allLimited, eachEqual := false, true, true
	var requested, limited [2]nanos
	observe := func(r *v1.ResourceRequirements) {
		for i, name := range [...]v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
			request, limit := r.Requests[name], r.Limits[name]
			asksAny = asksAny || !request.IsZero() || !limit.IsZero()
			allLimited = allLimited && !limit.IsZero()
			eachEqual = eachEqual && nanosOf(request) == nanosOf(limit)
			requested[i], limited[i] = requested[i].plus(nanosOf(request)), limited[i].plus(nanosOf(limit))
		}
	}
	if classedAsWhole(pod, profile) {
		observe(pod.Spec.Resources)
	} else {
		for c := range Containers(&pod.Spec) {
			observe(&c.Resources)
		}
	}
	switch {
	case !asksAny:
		return v1.PodQOSBestEffort
	case allLimited && (eachEqual || requested == limited && profile.Does(release.ClassesBySums)):
		return v1.PodQOSGuaranteed
	}
	return v1.PodQOSBurstable
}

// classedAsWhole reports whether pod-level resources decide the class. Without
// the fix, even an empty spec.resources does, and makes the pod BestEffort.
func classedAsWhole(pod *v1.Pod, profile release.Profile) bool {
	own := pod.Spec.Resources
	switch {
	case own == nil || !profile.Enabled(release.PodLevelResources):
		return false
	case profile.Does(release.ClassesByPodLevelCompute):
		return slices.ContainsFunc([]v1.ResourceList{own.Requests, own.Limits}, func(list v1.ResourceList) bool {
			_, cpu := list[v1.ResourceCPU]
			_, memory := list[v1.ResourceMemory]
			return cpu || memory
		})
	}
	return resourcehelper.IsPodLevelResourcesSet(pod) || !profile.Enabled(release.PodLevelResourcesFixKubeletQOSClass)
}
