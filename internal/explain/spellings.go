package explain

import (
	"regexp"
	"strings"
)

// Kind is the check behind a refusal. One reason can cover several.
type Kind string

// The kinds.
const (
	KindShortage         Kind = "shortage"
	KindAffinity         Kind = "nodeAffinity"
	KindNodeName         Kind = "nodeName"
	KindHostPort         Kind = "hostPort"
	KindTaint            Kind = "taint"
	KindPressure         Kind = "pressure"
	KindShutdown         Kind = "shutdown"
	KindSysctl           Kind = "sysctl"
	KindAppArmor         Kind = "appArmor"
	KindOS               Kind = "os"
	KindFeature          Kind = "feature"
	KindWorkloadCapacity Kind = "workloadCapacity"
	KindNodeInfo         Kind = "nodeInfo"
	KindVolumeLimit      Kind = "volumeLimit"
	KindTopology         Kind = "topology"
	KindSMT              Kind = "smt"
	KindSharedPool       Kind = "sharedPool"
	KindExclusiveCPUs    Kind = "exclusiveCPUs"
	KindPinnedMemory     Kind = "pinnedMemory"
	KindTooFewDevices    Kind = "tooFewDevices"
	KindUnhealthyDevices Kind = "unhealthyDevices"
	KindDevicesChanged   Kind = "deviceRequestChanged"
	KindPluginError      Kind = "pluginError"
	KindPreemptionFailed Kind = "preemptionFailed"
	KindResizeInfeasible Kind = "resizeInfeasible"
	KindPreempted        Kind = "preempted"
	KindEviction         Kind = "eviction"
	KindShutdownKill     Kind = "terminatedByShutdown"
	// KindAmbiguous is a reason with several meanings, and no message to choose by.
	KindAmbiguous Kind = "ambiguous"
	// KindOther is a rejection in words that no known kubelet uses.
	KindOther Kind = "other"
)

const (
	reasonEvicted    = "Evicted"
	reasonUnexpected = "UnexpectedAdmissionError"
)

var oldReasons = map[string]string{
	"MatchNodeSelector":       "NodeAffinity",
	"HostName":                "NodeName",
	"PodFitsHostPorts":        "NodePorts",
	"PodToleratesNodeTaints":  "TaintToleration",
	"Topology Affinity Error": "TopologyAffinityError",
	"Shutdown":                "NodeShutdown",
}

// spelling is one wording of a refusal. Its pattern's groups name Figures.
type spelling struct {
	kind   Kind
	reason string
	// clue is text in every match, which spares most lines the pattern.
	clue    string
	pattern *regexp.Regexp
}

var shorthand = strings.NewReplacer(`n't`, `n\S{1,6}t`, `<resource>`, `(?P<resource>[\w./-]*\w)`)

func spell(kind Kind, reason, clue, pattern string) spelling {
	return spelling{kind, reason, clue, regexp.MustCompile(shorthand.Replace(pattern))}
}

// managerError is an error that the resource managers give no reason of its own.
func managerError(kind Kind, clue, pattern string) spelling {
	return spell(kind, reasonUnexpected, clue, `(?:(?:Allocate|Update plugin resources) failed due to )?`+pattern+`(?:, which is unexpected)?`)
}

// spellings are tried in order.
var spellings = []spelling{
	spell(KindShortage, "OutOf", "enough resource", `Node didn't have enough resource: <resource>, requested: (?P<requested>\d+), used: (?P<used>\d+), capacity: (?P<allocatable>\d+)`),
	spell(KindShortage, "OutOf", "enough resource", `Node didn't have enough resource: <resource>`),
	spell(KindAffinity, "NodeAffinity", "Predicate ", `Predicate (?:NodeAffinity|MatchNodeSelector) failed(?:: node\(s\) didn't match Pod\S+ node affinity/selector)?`),
	spell(KindNodeName, "NodeName", "Predicate ", `Predicate (?:NodeName|HostName) failed(?:: node\(s\) didn't match the requested node name)?`),
	spell(KindHostPort, "NodePorts", "Predicate ", `Predicate (?:NodePorts|PodFitsHostPorts) failed(?:: node\(s\) didn't have free ports for the requested pod ports)?`),
	spell(KindTaint, "TaintToleration", "Predicate ", `Predicate (?:TaintToleration|PodToleratesNodeTaints) failed(?:: node\(s\) had taints that the pod didn't tolerate)?`),

	// Old kubelets began a refusal like an eviction, but with conditions in brackets.
	spell(KindPressure, reasonEvicted, "Pressure", `(?:The node (?:had condition|was low on resource)|node has conditions): \[(?P<conditions>[^\]]*)\]\.?`),
	spell(KindEviction, reasonEvicted, "low on resource", `The node was low on resource: <resource>\.?(?: Threshold quantity: \S+, available: \S+| (?:Container|Pod) \S+ was using \S+, (?:request is \S+, has larger consumption of|which exceeds its request of) \S+)*`),
	spell(KindEviction, reasonEvicted, "exceed", `(?:Container \S+ exceeded its local ephemeral storage limit|Pod ephemeral local storage usage exceeds(?: the total limit of containers)?|Usage of EmptyDir volume \S+ exceeds(?: the limit)?)(?: \S*\d\S*)?`),
	spell(KindShutdown, "NodeShutdown", "shutting down", `Pod was rejected as the node is shutting down\.?|Node is in progress of shutting down, not admitting any new pods`),
	spell(KindShutdownKill, "Terminated", "shut", `Pod was terminated in response to imminent node shutdown\.?|Node is shutting, evicting pods`),
	spell(KindPreempted, "Preempting", "critical pod", `Preempted in order to admit critical pod|Pod was preempted by Kubelet to accommodate a critical pod`),

	spell(KindSysctl, "SysctlForbidden", "\" not ", `(?:forbidden sysctl: )?\\?"(?P<sysctl>[^"\\]+)\\?" not (?:allowlisted|whitelisted|allowed with host \w+ enabled)`),
	spell(KindAppArmor, "AppArmor", "AppArmor", `Cannot enforce AppArmor: [^"\\]*[^"\\ :]`),
	spell(KindOS, "PodOSSelectorNodeLabelDoesNotMatch", "Failed to admit", `Failed to admit pod as the \S+ label doesn't match node label`),
	spell(KindOS, "PodOSNotSupported", "Failed to admit", `Failed to admit pod as the OS field doesn't match node OS`),
	spell(KindFeature, "SupplementalGroupsPolicyNotSupported", "=Strict", `SupplementalGroupsPolicy=Strict is not supported in this node`),
	spell(KindFeature, "PodLevelResourcesNotSupported", "esources", `PodLevelResources feature gate is disabled|pod-level resources are not supported on \w+`),
	spell(KindFeature, "PodFeatureUnsupported", "node features", `Pod requires node features that are not available: \w+(?:, \w+)*`),
	spell(KindFeature, "InitContainerRestartPolicyForbidden", "non-default", `Init container \S+ may not have a non-default restartPolicy`),
	spell(KindFeature, "PerPodPIDLimitNotSupported", "limits.pids", `(?:per-pod PID limit requires cgroupsv2, but this node is running cgroupsv1; )?pod \S+ specifies spec\.resources\.limits\.pids(?:, but the PerPodPIDLimit feature gate is disabled on this node)?`),
	spell(KindFeature, "SecurityProfileOCIUnsupported", "type OCI", `The container runtime does not support seccomp profiles of type OCI`),
	spell(KindWorkloadCapacity, "WorkloadCapacityMissing", "workload resource", `Node does not advertise the workload resource <resource> in its [\w ]+`),
	spell(KindNodeInfo, "InvalidNodeInfo", "node info", `Kubelet cannot get node info\.?`),
	spell(KindVolumeLimit, "VolumeAttachmentLimitExceeded", "attachment limit", `Node has reached its volume attachment limit(?:, rejecting pod\.?)?(?:,? (?:unmounted|unattached|failed to process) volumes=\[[^\]]*\])*`),

	spell(KindTopology, "TopologyAffinityError", "with Topology", `Resources cannot be allocated with Topology [lL]ocality`),
	spell(KindTopology, "TopologyAffinityError", "pod-level resources failed", `(?:Pod Scope )?pod with pod-level resources failed admission [\w -]+ topology manager`),
	spell(KindSMT, "SMTAlignmentError", "SMT", `SMT Alignment Error: requested (?P<requested>\d+) cpus not multiple cpus per core = (?P<threads>\d+)`),
	spell(KindSMT, "SMTAlignmentError", "SMT", `SMT Alignment Error: not enough free physical CPUs: available physical CPUs = (?P<available>\d+), requested CPUs = (?P<requested>\d+), CPUs per core = (?P<threads>\d+)`),
	spell(KindSharedPool, "EmptyPodSharedPoolError", "pod rejected, ", `pod rejected, (?:pod has shared init containers|sum of exclusive container)[\w ,]*`),

	managerError(KindExclusiveCPUs, "cpus", `(?:not enough cpus available to satisfy request(?:: requested=(?P<requested>\d+), available=(?P<available>\d+))?|failed to allocate cpus)`),
	managerError(KindPinnedMemory, "[memorymanager]", `\[memorymanager\] (?:failed to get the default NUMA affinity, no NUMA nodes with enough memory is available|failed to find [\w ]+|preferred hint violates NUMA node allocation)`),
	managerError(KindTooFewDevices, "devices unavailable", `requested number of devices unavailable for <resource>\. Requested: ?(?P<requested>\d+), Available: ?(?P<available>\d+)`),
	managerError(KindUnhealthyDevices, "allocate un", `(?:(?:no healthy devices present|previously allocated devices are no longer healthy); )?(?:cannot|can't) allocate (?:unhealthy devices|unregistered device) <resource>`),
	managerError(KindUnhealthyDevices, "Device Plugin", `[Uu]nknown Device Plugin <resource>`),
	managerError(KindDevicesChanged, "changed request", `pod \S+ container \S+ changed request for resource \\?"?<resource>\\?"? from (?P<used>\d+) to (?P<requested>\d+)`),
	spell(KindPreemptionFailed, reasonUnexpected, "reclaim resources", `(?:Unexpected error while attempting to recover from admission failure: )?(?:preemption: error finding a set of pods to preempt: )?no set of running pods found to reclaim resources: \[\(res: <resource>, q: (?P<missing>\d+)\)[^\]]*\]?`),
	spell(KindPluginError, reasonUnexpected, "which is unexpected", `(?:Allocate|Update plugin resources) failed due to .*?, which is unexpected`),

	spell(KindResizeInfeasible, "Infeasible", "enough capacity", `Node didn't have enough capacity: <resource>, requested: (?P<requested>\d+), capacity: (?P<allocatable>\d+)`),
	spell(KindResizeInfeasible, "Infeasible", "esize", `(?:Resize (?:of exclusive CPUs )?is infeasible for Guaranteed Pods (?:alongside \w+ Manager (?:policy \S+|static policy)|[\w -]*allocation mode is \w+)|In-place (?:pod )?resize [\w -]*is not supported[\w ]*|Memory-backed emptyDir volume resize is [\w ]+)`),
	spell(KindResizeInfeasible, "Infeasible", "VerticalScaling", `InPlacePod\w*VerticalScaling is disabled`),
}
