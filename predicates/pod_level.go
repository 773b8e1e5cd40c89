package predicates

import (
	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/release"
)

// PodLevelResources refuses a pod that sets CPU, memory or huge pages in
// spec.resources, on Windows or where the feature gate of that name is off.
const PodLevelResources Stock = "PodLevelResources"

var podLevelResourcesCheck = Check{Name: PodLevelResources.Name(), Run: checkPodLevelResources,
	Applies: func(in Input) bool {
		return resourcehelper.IsPodLevelResourcesSet(in.Pod) && in.profile().Does(release.ChecksPodLevelGate)
	}}

func checkPodLevelResources(in Input) []Finding {
	reject := func(message, text string) []Finding {
		return []Finding{Reject(ReasonPodLevelResourcesNotSupported, message, Note{Field: "spec.resources", Text: text})}
	}
	switch {
	case in.State.OS() == v1.Windows:
		return reject("pod-level resources are not supported on Windows", "the pod sets spec.resources, which Windows nodes do not support")
	case !in.profile().Enabled(release.PodLevelResources):
		return reject("PodLevelResources feature gate is disabled", "the pod sets spec.resources, and the kubelet has feature gate PodLevelResources off")
	}
	return in.withGate(release.PodLevelResources, refused(ReasonPodLevelResourcesNotSupported, "feature gate is disabled"))
}
