// Package features says which declared features a kubelet has, and which a pod needs.
package features

import (
	"maps"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// feature is named after the gate under which a kubelet declares it.
type feature struct {
	gate release.Gate
	// needsRuntime says that the container runtime must support it too.
	needsRuntime bool
	// since is set if the first release with the gate does not know the feature.
	since *release.Behaviour
	// One of these says what needs it.
	pod    func(*v1.Pod) bool
	resize func(before, after *v1.Pod) bool
}

// all are in the order of their names, as the kubelet lists them.
var all = []feature{
	{gate: release.InPlacePodLevelResourcesVerticalScaling, resize: resizesPodLevel},
	{gate: release.InPlacePodVerticalScalingInitContainers, resize: resizesInitContainer},
	{gate: release.InPlacePodVerticalScalingMemoryBackedVolumes, resize: footprint.MemoryVolumesDiffer},
	{gate: release.PerPodPIDLimit, pod: LimitsPIDs},
	{gate: release.PodCertificateMLDSA, pod: asksForMLDSA},
	{gate: release.RestartAllContainersOnContainerExits, pod: restartsAll},
	{gate: release.UserNamespacesHostNetworkSupport, pod: mapsUsersOnHostNetwork, needsRuntime: true, since: &release.DeclaresUserNamespacesHostNetwork},
	{gate: release.VolumeBindMountOptions, pod: setsMountOptions, needsRuntime: true},
}

func named(profile release.Profile, keep func(feature) bool) (names []string) {
	if !profile.Enabled(release.NodeDeclaredFeatures) {
		return nil
	}
	for _, f := range all {
		if keep(f) && profile.Has(f.gate) && (f.since == nil || profile.Does(*f.since)) {
			names = append(names, f.gate.Name)
		}
	}
	return names
}

// NeededBy returns the features that a pod needs.
func NeededBy(pod *v1.Pod, profile release.Profile) []string {
	return named(profile, func(f feature) bool { return f.pod != nil && f.pod(pod) })
}

// NeededToResize returns the features that a change of resources needs.
func NeededToResize(before, after *v1.Pod, profile release.Profile) []string {
	return named(profile, func(f feature) bool { return f.resize != nil && f.resize(before, after) })
}

// NeededToUpdate is NeededToResize for the API server, to which even another spelling of an init container's amount is a change.
func NeededToUpdate(before, after *v1.Pod, profile release.Profile) []string {
	respelt := initResourcesDiffer(before, after, reflect.DeepEqual)
	return named(profile, func(f feature) bool {
		return f.resize != nil && f.resize(before, after) || respelt && f.gate.Name == release.InPlacePodVerticalScalingInitContainers.Name
	})
}

// Missing returns those of the features that the Node does not declare.
func Missing(needed []string, node *v1.Node) []string {
	declared := apicompat.DeclaredFeatures.Of(&node.Status)
	return slices.DeleteFunc(needed, func(name string) bool { return slices.Contains(declared, name) })
}

// Declared returns the features that a kubelet declares, given which of them its runtime supports.
func Declared(profile release.Profile, runtimeSupports func(name string) bool) []string {
	return named(profile, func(f feature) bool {
		return profile.Enabled(f.gate) && (!f.needsRuntime || runtimeSupports(f.gate.Name))
	})
}

// offByDefault has, by the name of its feature, each gate that a kubelet must be told to turn on.
var offByDefault = map[string]*release.Gate{
	"DRAExtraNodeAllocatableResources": &release.DRANodeAllocatableResources,
	release.PerPodPIDLimit.Name:        &release.PerPodPIDLimit,
}

// WithShownGates adds to a kubelet's gates those that its Node shows to be on. It does not change its argument.
func WithShownGates(gates map[string]bool, node *v1.Node) map[string]bool {
	for _, name := range apicompat.DeclaredFeatures.Of(&node.Status) {
		if gate := offByDefault[name]; gate != nil {
			shown := map[string]bool{gate.Name: true}
			maps.Copy(shown, gates)
			gates = shown
		}
	}
	return gates
}

// Unread names the pod's fields that may need a feature, and whose values nodefit does not read.
func Unread(pod *v1.Pod, profile release.Profile) (fields []string) {
	if profile.Has(release.VolumeBindMountOptions) && apicompat.FieldBindMountOptions.IsUnreadIn(pod) {
		fields = append(fields, string(apicompat.FieldBindMountOptions))
	}
	if !profile.Does(release.DeclaresIsolationFeatures) {
		return fields
	}
	for _, field := range [...]apicompat.Field{apicompat.FieldCgroupOptions, apicompat.FieldExtraResources, apicompat.FieldHostCgroupNamespace, apicompat.FieldPodNetwork} {
		if field.IsUnreadIn(pod) {
			fields = append(fields, string(field))
		}
	}
	isOCI := func(profile *v1.SeccompProfile) bool {
		return profile != nil && profile.Type == apicompat.SeccompProfileOCI
	}
	if context := pod.Spec.SecurityContext; context != nil && isOCI(context.SeccompProfile) ||
		anyContainer(pod, func(c *v1.Container) bool { return c.SecurityContext != nil && isOCI(c.SecurityContext.SeccompProfile) }) {
		fields = append(fields, "seccompProfile.oci")
	}
	return fields
}

// anyContainer includes the ephemeral ones.
func anyContainer(pod *v1.Pod, is func(*v1.Container) bool) bool {
	for c := range footprint.Containers(&pod.Spec) {
		if is(c) {
			return true
		}
	}
	return slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c v1.EphemeralContainer) bool {
		return is(&v1.Container{SecurityContext: c.SecurityContext, VolumeMounts: c.VolumeMounts})
	})
}

func resizesPodLevel(before, after *v1.Pod) bool {
	return !equality.Semantic.DeepEqual(before.Spec.Resources, after.Spec.Resources)
}

func resizesInitContainer(before, after *v1.Pod) bool {
	return initResourcesDiffer(before, after, equality.Semantic.DeepEqual)
}

func initResourcesDiffer(before, after *v1.Pod, equal func(a, b any) bool) bool {
	return !slices.EqualFunc(before.Spec.InitContainers, after.Spec.InitContainers, func(a, b v1.Container) bool {
		return footprint.IsSidecar(&a) || equal(a.Resources, b.Resources)
	})
}

// LimitsPIDs reports whether the pod sets spec.resources.limits.pids.
func LimitsPIDs(pod *v1.Pod) (limits bool) {
	if own := pod.Spec.Resources; own != nil {
		_, limits = own.Limits[apicompat.ResourcePIDs]
	}
	return limits
}

func asksForMLDSA(pod *v1.Pod) bool {
	for i := range pod.Spec.Volumes {
		if projected := pod.Spec.Volumes[i].Projected; projected != nil && slices.ContainsFunc(projected.Sources, func(source v1.VolumeProjection) bool {
			return source.PodCertificate != nil && slices.Contains([]string{"MLDSA44", "MLDSA65", "MLDSA87"}, source.PodCertificate.KeyType)
		}) {
			return true
		}
	}
	return false
}

func restartsAll(pod *v1.Pod) bool {
	return anyContainer(pod, func(c *v1.Container) bool {
		return slices.ContainsFunc(c.RestartPolicyRules, func(rule v1.ContainerRestartRule) bool { return rule.Action == apicompat.RestartAllContainers })
	})
}

func mapsUsersOnHostNetwork(pod *v1.Pod) bool {
	return pod.Spec.HostNetwork && !ptr.Deref(pod.Spec.HostUsers, true)
}

func setsMountOptions(pod *v1.Pod) bool {
	return anyContainer(pod, func(c *v1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(mount v1.VolumeMount) bool { return len(apicompat.BindMountOptions.Of(&mount)) > 0 })
	})
}
