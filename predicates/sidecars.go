package predicates

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// Sidecars refuses a pod with a sidecar where the feature gate SidecarContainers is off.
const Sidecars Stock = "Sidecars"

var sidecarsCheck = Check{Name: Sidecars.Name(), Run: checkSidecars,
	Applies: func(in Input) bool {
		return in.profile().Settable(release.SidecarContainers) && firstSidecar(in.Pod) >= 0
	}}

func firstSidecar(pod *v1.Pod) int {
	return slices.IndexFunc(pod.Spec.InitContainers, func(c v1.Container) bool { return footprint.IsSidecar(&c) })
}

func checkSidecars(in Input) []Finding {
	if in.profile().Enabled(release.SidecarContainers) {
		return in.withGate(release.SidecarContainers, refused(ReasonInitContainerRestartPolicyForbidden, ""))
	}
	i := firstSidecar(in.Pod)
	name := in.Pod.Spec.InitContainers[i].Name
	return []Finding{Reject(ReasonInitContainerRestartPolicyForbidden, fmt.Sprintf("Init container %q may not have a non-default restartPolicy", name),
		Note{Field: fmt.Sprintf("spec.initContainers[%d].restartPolicy", i), Text: name + " is a sidecar, and the kubelet has feature gate SidecarContainers off"})}
}
