package prepare

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// validateResize checks only what a resize can change, since the running pod
// may have been trimmed to the fields that admission reads.
func validateResize(pod, old *v1.Pod, rules rules) field.ErrorList {
	nowhere := field.NewPath("")
	podLevel := hasPodLevelAmounts(pod) || hasPodLevelAmounts(old)
	switch _, mirror := old.Annotations[v1.MirrorPodAnnotationKey]; {
	case !rules.allow(release.InPlacePodVerticalScaling):
		return field.ErrorList{field.Forbidden(specPath, "a pod's resources cannot change while the feature gate InPlacePodVerticalScaling is off")}
	case podLevel && !rules.profile.Does(release.KnowsPodLevelResize):
		return field.ErrorList{field.Forbidden(nowhere, "pods with pod-level resources cannot be resized")}
	case mirror:
		return field.ErrorList{field.Forbidden(nowhere, "static pods cannot be resized")}
	case isWindows(old):
		return field.ErrorList{field.Forbidden(nowhere, "windows pods cannot be resized")}
	}

	v := validator{rules: rules, pod: pod}
	v.resizableFields(old)
	if footprint.QOS(old, rules.profile) != qosOfSpec(pod, rules.profile) {
		invalidFor(&v, specPath, pod.Status.QOSClass, "Pod QOS Class may not change as a result of resizing")
	}
	v.forbidIf(!reportsResources(old) && rules.profile.Does(release.AsksKubeletForResizeSupport), specPath, "Pod running on node without support for resize")
	if podLevel {
		if !rules.allow(release.InPlacePodLevelResourcesVerticalScaling) {
			return append(v.errs, field.Forbidden(nowhere,
				"resize of pods with pod-level resources is forbidden when InPlacePodLevelResourcesVerticalScalingEnabled feature gate is disabled"))
		}
		v.podLevelResize(old)
	}
	v.forbidIf(len(pod.Spec.Containers) != len(old.Spec.Containers), specPath.Child("containers"), "containers may not be added or removed on resize")
	v.forbidIf(len(pod.Spec.InitContainers) != len(old.Spec.InitContainers), specPath.Child("initContainers"), "initContainers may not be added or removed on resize")
	if sameContainerCounts(pod, old) {
		v.nothingRemoved(old)
		v.onlyCPUAndMemoryChange(old)
	}
	// An empty spec.resources escapes the checks above, but is still a change.
	v.forbidIf(len(v.errs) == 0 && !podLevel && (pod.Spec.Resources == nil) != (old.Spec.Resources == nil), specPath, "only cpu and memory resources are mutable")
	return v.errs
}

func (v *validator) resizableFields(old *v1.Pod) {
	// One container that already restarts on resize excuses them all.
	excused := slices.ContainsFunc(containers(old), func(c container) bool { return c.runsOnce() && c.restartsOnResize() })
	for _, c := range containers(v.pod) {
		v.requirements(c.Resources, c.path().Child("resources"), v.containerResourceName)
		v.resizePolicy(c)
		if c.init && !excused {
			v.initResizePolicy(c)
		}
	}
	v.podLevelResources()
}

func (c container) restartsOnResize() bool {
	return slices.ContainsFunc(c.ResizePolicy, func(p v1.ContainerResizePolicy) bool { return p.RestartPolicy == v1.RestartContainer })
}

// reportsResources is how the API server tells that the pod's kubelet can resize it.
func reportsResources(pod *v1.Pod) bool {
	i := slices.IndexFunc(pod.Status.ContainerStatuses, func(s v1.ContainerStatus) bool { return s.State.Running != nil })
	return i < 0 || pod.Status.ContainerStatuses[i].Resources != nil
}

func (v *validator) podLevelResize(old *v1.Pod) {
	path := specPath.Child("resources")
	now := ptr.Deref(v.pod.Spec.Resources, v1.ResourceRequirements{})
	before := ptr.Deref(old.Spec.Resources, v1.ResourceRequirements{})
	v.forbidIf(lacksAny(now.Requests, before.Requests), path.Child("requests"), "pod-level resource requests cannot be removed")
	v.forbidIf(lacksAny(now.Limits, before.Limits), path.Child("limits"), "pod-level resource limits cannot be removed")
	v.forbidIf(!sameBeyondCPUAndMemory(now, before), specPath, "only cpu and memory resources are mutable at pod-level")
}

func (v *validator) resizable(c container) bool {
	return footprint.IsResizable(c.Container, c.runsOnce(), v.profile)
}

func (v *validator) nothingRemoved(old *v1.Pod) {
	before := containersInStartOrder(old)
	for i, c := range containersInStartOrder(v.pod) {
		if v.resizable(c) {
			path := c.path().Child("resources")
			v.forbidIf(lacksAny(c.Resources.Requests, before[i].Resources.Requests), path.Child("requests"), "resource requests cannot be removed")
			v.forbidIf(lacksAny(c.Resources.Limits, before[i].Resources.Limits), path.Child("limits"), "resource limits cannot be removed")
			v.memoryLimitResize(c, before[i], path.Child("limits").Key(string(v1.ResourceMemory)))
		}
	}
}

func (v *validator) memoryLimitResize(c, before container, path *field.Path) {
	restarts := slices.Contains(c.ResizePolicy, v1.ContainerResizePolicy{ResourceName: v1.ResourceMemory, RestartPolicy: v1.RestartContainer})
	limit, limited := c.Resources.Limits[v1.ResourceMemory]
	if !v.profile.Does(release.GuardsMemoryLimitResize) || restarts || !limited {
		return
	}
	old, wasLimited := before.Resources.Limits[v1.ResourceMemory]
	v.forbidIf(!wasLimited, path, "memory limits cannot be added unless resizePolicy is RestartContainer")
	v.forbidIf(limit.Cmp(old) < 0, path, "memory limits cannot be decreased unless resizePolicy is RestartContainer")
}

func (v *validator) onlyCPUAndMemoryChange(old *v1.Pod) {
	before := containers(old)
	for i, c := range containers(v.pod) {
		changed := !equality.Semantic.DeepEqual(c.Container, before[i].Container)
		beyond := !sameBeyondCPUAndMemory(c.Resources, before[i].Resources) || !slices.Equal(c.ResizePolicy, before[i].ResizePolicy)
		switch {
		case !c.init:
			v.forbidIf(beyond, specPath, "only cpu and memory resources are mutable")
		case !v.profile.Does(release.ResizesSidecars):
			v.forbidIf(changed, specPath, "only cpu and memory resources are mutable")
		case !v.resizable(c):
			v.forbidIf(changed, specPath, "resources for non-sidecar init containers are immutable")
		case !v.profile.Does(release.ValidatesInitContainerResize):
			v.forbidIf(beyond, specPath, "only cpu and memory resources for sidecar containers are mutable")
		default:
			v.forbidIf(beyond, c.path(), "only cpu and memory resources for init or sidecar containers are mutable")
			v.forbidIf(changed && c.runsOnce() && c.restartsOnResize(), c.path(), "non-sidecar init containers with a resize policy of RestartContainer cannot be resized")
		}
	}
}

func sameBeyondCPUAndMemory(a, b v1.ResourceRequirements) bool {
	beyond := func(name v1.ResourceName) bool { return !isCPUOrMemory(name) }
	return equality.Semantic.DeepEqual(only(a.Requests, beyond), only(b.Requests, beyond)) &&
		equality.Semantic.DeepEqual(only(a.Limits, beyond), only(b.Limits, beyond))
}
