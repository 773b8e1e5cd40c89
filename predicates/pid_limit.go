package predicates

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/features"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/note"
)

// PIDLimit refuses a pod that sets spec.resources.limits.pids, unless the kubelet
// has the feature gate PerPodPIDLimit on and the host has cgroup v2.
const PIDLimit Stock = "PIDLimit"

var pidLimitCheck = Check{Name: PIDLimit.Name(), Run: checkPIDLimit,
	Applies: func(in Input) bool {
		return features.LimitsPIDs(in.Pod) && in.profile().Has(release.PerPodPIDLimit) && in.State.OS() == v1.Linux
	}}

func checkPIDLimit(in Input) []Finding {
	const field = "spec.resources.limits.pids"
	specifies := "pod " + in.Pod.Name + " specifies " + field
	reject := func(message, text string) Finding {
		return Reject(ReasonPerPodPIDLimitNotSupported, message, Note{Field: field, Text: "the pod limits its processes, and " + text})
	}
	switch cgroups := in.State.Facts().CgroupVersion; {
	case !in.profile().Enabled(release.PerPodPIDLimit):
		return in.withGate(release.PerPodPIDLimit, runs("a limit on pids", features.LimitsPIDs),
			reject(specifies+", but the PerPodPIDLimit feature gate is disabled on this node", "the kubelet has feature gate PerPodPIDLimit off"))
	case cgroups == 1:
		return []Finding{reject("per-pod PID limit requires cgroupsv2, but this node is running cgroupsv1; "+specifies, "the host has cgroup v1")}
	case cgroups == 0:
		return []Finding{noted(note.DefaultHost, "the host has cgroup v2, which a limit on pids needs", in.fetchHost())}
	}
	return nil
}
