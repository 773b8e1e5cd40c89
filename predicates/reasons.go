package predicates

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/numa"
)

// The reasons with which a kubelet rejects a pod, as the pod's status has them.
const (
	ReasonOutOfCPU              = reasonOutOf + "cpu"
	ReasonOutOfMemory           = reasonOutOf + "memory"
	ReasonOutOfEphemeralStorage = reasonOutOf + "ephemeral-storage"
	ReasonOutOfPods             = reasonOutOf + "pods"

	ReasonAppArmor                             = "AppArmor"
	ReasonEvicted                              = "Evicted"
	ReasonInitContainerRestartPolicyForbidden  = "InitContainerRestartPolicyForbidden"
	ReasonNodeAffinity                         = "NodeAffinity"
	ReasonNodeName                             = "NodeName"
	ReasonNodePorts                            = "NodePorts"
	ReasonNodeShutdown                         = "NodeShutdown"
	ReasonPerPodPIDLimitNotSupported           = "PerPodPIDLimitNotSupported"
	ReasonPodFeatureUnsupported                = "PodFeatureUnsupported"
	ReasonPodLevelResourcesNotSupported        = "PodLevelResourcesNotSupported"
	ReasonPodOSNotSupported                    = "PodOSNotSupported"
	ReasonPodOSSelectorNodeLabelDoesNotMatch   = "PodOSSelectorNodeLabelDoesNotMatch"
	ReasonSMTAlignmentError                    = numa.ReasonSMTAlignment
	ReasonSupplementalGroupsPolicyNotSupported = "SupplementalGroupsPolicyNotSupported"
	ReasonSysctlForbidden                      = "SysctlForbidden"
	ReasonTaintToleration                      = "TaintToleration"
	ReasonTopologyAffinityError                = numa.ReasonTopologyAffinity
	ReasonUnexpectedAdmissionError             = numa.ReasonUnexpected
	ReasonWorkloadCapacityMissing              = "WorkloadCapacityMissing"
)

const reasonOutOf = "OutOf"

// ReasonOutOf returns the reason for a shortage of any resource.
func ReasonOutOf(resource v1.ResourceName) string { return reasonOutOf + string(resource) }
