package objects

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// podReasons are those of a pod's Events whose message explains an admission,
// apart from the OutOf… family.
var podReasons = sets.New(
	// The scheduler's.
	"Scheduled", "FailedScheduling",
	// The kubelet's refusals.
	"NodeAffinity", "NodeName", "NodePorts", "TaintToleration", "NodeShutdown", "InvalidNodeInfo",
	"SysctlForbidden", "AppArmor", "PodOSSelectorNodeLabelDoesNotMatch", "PodOSNotSupported",
	"SupplementalGroupsPolicyNotSupported", "PodLevelResourcesNotSupported", "PodFeatureUnsupported",
	"InitContainerRestartPolicyForbidden", "PerPodPIDLimitNotSupported", "SecurityProfileOCIUnsupported",
	"WorkloadCapacityMissing", "VolumeAttachmentLimitExceeded",
	"TopologyAffinityError", "SMTAlignmentError", "EmptyPodSharedPoolError", "UnexpectedAdmissionError",
	// The same, as older kubelets spell them.
	"MatchNodeSelector", "HostName", "PodFitsHostPorts", "PodToleratesNodeTaints", "Topology Affinity Error", "Shutdown",
	// What may befall a pod that was admitted.
	"Evicted", "Preempting", "ResizeDeferred", "ResizeInfeasible",
)

// KeepsMessage reports whether explain reads an Event's message. Other messages
// can hold anything, such as a probe's output or a registry's address, and are
// not to be saved.
func KeepsMessage(event *v1.Event) bool {
	switch event.InvolvedObject.Kind {
	case "Pod", "":
		return podReasons.Has(event.Reason) || strings.HasPrefix(event.Reason, "OutOf")
	case "Node":
		// Only the message tells the kubelet's start from kube-proxy's.
		return event.Reason == "Starting"
	}
	return false
}
