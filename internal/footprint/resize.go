package footprint

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodefit/nodefit/internal/release"
)

// Resized compares a pod's allocated and desired resources. It reports whether
// any differ that the kubelet keeps an allocation for, and any that it does not.
func Resized(allocated, desired *v1.Pod, profile release.Profile) (tracked, untracked bool) {
	resizes := profile.Enabled(release.InPlacePodVerticalScaling) && (!IsStatic(desired) || !profile.Does(release.IgnoresStaticPodResize))
	observe := func(differs, isTracked bool) {
		isTracked = isTracked && resizes
		tracked = tracked || differs && isTracked
		untracked = untracked || differs && !isTracked
	}
	for after, transient := range Containers(&desired.Spec) {
		for before := range Containers(&allocated.Spec) {
			observe(before.Name == after.Name && !equality.Semantic.DeepEqual(before.Resources, after.Resources), IsResizable(after, transient, profile))
		}
	}
	observe(!equality.Semantic.DeepEqual(allocated.Spec.Resources, desired.Spec.Resources),
		profile.Enabled(release.InPlacePodLevelResourcesVerticalScaling))
	observe(volumesDiffer(allocated, desired, func(v v1.Volume) bool { return hasSize(v) && !isSizedMemory(v) }), false)
	observe(MemoryVolumesDiffer(allocated, desired), profile.Enabled(release.InPlacePodVerticalScalingMemoryBackedVolumes) || profile.Does(release.AllocatesWholeSpec))
	if profile.Does(release.HoldsAllocatedStatus) {
		return resizes && statusShowsResize(desired), tracked || untracked
	}
	return tracked, untracked
}

// IsResizable reports whether the kubelet keeps an allocation for the container.
func IsResizable(c *v1.Container, transient bool, profile release.Profile) bool {
	if transient {
		return profile.Enabled(release.InPlacePodVerticalScalingInitContainers)
	}
	return !IsSidecar(c) || profile.Does(release.ResizesSidecars)
}

// statusShowsResize is how 1.31 notices one. It gives up at the first container
// whose status is missing or lists other resources.
func statusShowsResize(pod *v1.Pod) bool {
	for _, c := range pod.Spec.Containers {
		switch status := ContainerStatus(pod, c.Name); {
		case len(c.Resources.Requests) == 0:
		case status == nil || len(status.AllocatedResources) != len(c.Resources.Requests):
			return false
		case !sameAmounts(status.AllocatedResources, c.Resources.Requests):
			return pod.Status.Phase == v1.PodRunning
		}
	}
	return false
}

// MemoryVolumesDiffer reports whether a memory-backed emptyDir changes its size limit.
func MemoryVolumesDiffer(allocated, desired *v1.Pod) bool {
	return volumesDiffer(allocated, desired, isSizedMemory)
}

func isSizedMemory(v v1.Volume) bool {
	return hasSize(v) && v.EmptyDir.Medium == v1.StorageMediumMemory && !v.EmptyDir.SizeLimit.IsZero()
}

func hasSize(v v1.Volume) bool { return v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil }

func volumesDiffer(allocated, desired *v1.Pod, sized func(v1.Volume) bool) bool {
	return slices.ContainsFunc(desired.Spec.Volumes, func(after v1.Volume) bool {
		return sized(after) && slices.ContainsFunc(allocated.Spec.Volumes, func(before v1.Volume) bool {
			return before.Name == after.Name && sized(before) && !before.EmptyDir.SizeLimit.Equal(*after.EmptyDir.SizeLimit)
		})
	})
}
