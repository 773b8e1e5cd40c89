package scheduler

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// Unjudged names the pod's hard constraints that take more than one node's own
// state to judge.
func Unjudged(pod *v1.Pod) (constraints []string) {
	spec := &pod.Spec
	add := func(has bool, name string) {
		if has {
			constraints = append(constraints, name)
		}
	}
	if a := spec.Affinity; a != nil {
		add(a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0, "pod affinity")
		add(a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0, "pod anti-affinity")
	}
	add(slices.ContainsFunc(spec.TopologySpreadConstraints, func(c v1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable != v1.ScheduleAnyway
	}), "topology spread")
	add(slices.ContainsFunc(spec.Volumes, func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }), "persistent volumes")
	add(len(spec.ResourceClaims) > 0, "resource claims")
	add(len(spec.SchedulingGates) > 0, "scheduling gates")
	add(spec.SchedulerName != "" && spec.SchedulerName != v1.DefaultSchedulerName, "the rules of scheduler "+spec.SchedulerName)
	return constraints
}

// MayPreempt reports whether the scheduler could evict one of pods for pod.
func MayPreempt(pod *v1.Pod, pods []*v1.Pod) bool {
	if pod.Spec.Priority == nil || pod.Spec.PreemptionPolicy != nil && *pod.Spec.PreemptionPolicy == v1.PreemptNever {
		return false
	}
	return slices.ContainsFunc(pods, func(other *v1.Pod) bool {
		return other.Spec.Priority != nil && *other.Spec.Priority < *pod.Spec.Priority
	})
}
