package predicates

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/release"
)

// SupplementalGroups refuses supplementalGroupsPolicy: Strict unless the Node
// reports that its container runtime supports it. The feature gate plays no part.
const SupplementalGroups Stock = "SupplementalGroups"

var supplementalGroupsCheck = Check{Name: SupplementalGroups.Name(), Needs: needsNode, Run: checkSupplementalGroups,
	Applies: func(in Input) bool {
		context := in.Pod.Spec.SecurityContext
		return context != nil && ptr.Deref(context.SupplementalGroupsPolicy, "") == v1.SupplementalGroupsPolicyStrict &&
			in.profile().Does(release.ChecksSupplementalGroups)
	}}

func checkSupplementalGroups(in Input) []Finding {
	if features := in.State.Node().Status.Features; features != nil && ptr.Deref(features.SupplementalGroupsPolicy, false) {
		return nil
	}
	return []Finding{Reject(ReasonSupplementalGroupsPolicyNotSupported,
		"SupplementalGroupsPolicy=Strict is not supported in this node",
		Note{
			Field: "spec.securityContext.supplementalGroupsPolicy",
			Text:  "the policy Strict needs a container runtime that supports it, and the Node's status.features.supplementalGroupsPolicy is not true",
		})}
}
