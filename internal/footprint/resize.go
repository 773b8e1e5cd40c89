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
	observe := func(differs, isTracked bool) {
		isTracked = isTracked && profile.Enabled(release.InPlacePodVerticalScaling)
		tracked = tracked || differs && isTracked
		untracked = untracked || differs && !isTracked
	}
	for after, transient := range Containers(&desired.Spec) {
		for before := range Containers(&allocated.Spec) {
			observe(before.Name == after.Name && !equality.Semantic.DeepEqual(before.Resources, after.Resources),
				!transient || profile.Enabled(release.InPlacePodVerticalScalingInitContainers))
		}
	}
	observe(!equality.Semantic.DeepEqual(allocated.Spec.Resources, desired.Spec.Resources),
		profile.Enabled(release.InPlacePodLevelResourcesVerticalScaling))
	observe(volumesDiffer(allocated, desired, func(v v1.Volume) bool { return hasSize(v) && !isSizedMemory(v) }), false)
	observe(MemoryVolumesDiffer(allocated, desired), profile.Enabled(release.InPlacePodVerticalScalingMemoryBackedVolumes))
	return tracked, untracked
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
