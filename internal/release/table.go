package release

// The table's columns are the minor releases from oldestMinor to newestMinor.
// Supporting another release means adding a column to every row here.
const (
	oldestMinor = 34
	newestMinor = 37
	columns     = newestMinor - oldestMinor + 1
)

const no, yes = false, true

// Behaviours of 1.34, 1.35, 1.36 and 1.37.
var (
	// RefetchesNode judges a pod again on a fresh Node when only affinity fails.
	RefetchesNode = Behaviour{no, yes, yes, yes}
	// ComparesPodTotals counts a running pod by the largest of its spec,
	// allocated and actuated totals, rather than container by container.
	ComparesPodTotals = Behaviour{no, no, no, yes}
	// ClassesBySums calls a pod Guaranteed when its requests and limits have the
	// same sums, rather than being the same in each container.
	ClassesBySums = Behaviour{yes, yes, yes, no}
	// DRASkipsUnlistedScalars ignores, with DRAExtendedResource on, every scalar
	// resource that allocatable does not list.
	DRASkipsUnlistedScalars = Behaviour{yes, yes, no, no}
	// DRASkipsZeroScalars also ignores those that allocatable lists as 0.
	DRASkipsZeroScalars = Behaviour{no, yes, no, no}
	// DRASkipsClaimedRequests ignores only requests that the pod's status maps to a claim.
	DRASkipsClaimedRequests = Behaviour{no, no, yes, yes}
	// ClaimAmountsInRetiredField keeps the node resources of a pod's claims in a
	// status field that later API types no longer have.
	ClaimAmountsInRetiredField = Behaviour{no, no, yes, no}
	// DeclaresUserNamespacesHostNetwork knows the declared feature of that name.
	DeclaresUserNamespacesHostNetwork = Behaviour{no, no, yes, yes}
	// DeclaresBindMountOptions knows the declared feature VolumeBindMountOptions.
	DeclaresBindMountOptions = Behaviour{no, no, no, yes}
	// TrustsTCPTuningSysctls counts tcp_slow_start_after_idle and tcp_notsent_lowat as safe.
	TrustsTCPTuningSysctls = Behaviour{no, no, no, yes}
	// OversizedResizeInfeasible gives up on a resize that exceeds the whole node,
	// rather than deferring it.
	OversizedResizeInfeasible = Behaviour{yes, yes, no, no}
	// RefusesStaticPodResize finds every resize of a static pod infeasible.
	RefusesStaticPodResize = Behaviour{yes, yes, no, no}
	// ManagersReadStatus gives a container exclusive CPUs and memory by its
	// allocatedResources rather than its spec.
	ManagersReadStatus = Behaviour{yes, no, no, no}
	// ManagersHeedPodLevelGate skips pods with pod-level resources only while that gate is on.
	ManagersHeedPodLevelGate = Behaviour{yes, yes, no, no}
	// DeviceManagerSkipsClaims leaves requests that a DRA claim serves alone.
	DeviceManagerSkipsClaims = Behaviour{no, yes, yes, yes}
	// DeviceHintsSpanAllNodes offers NUMA nodes that have no such device.
	DeviceHintsSpanAllNodes = Behaviour{yes, yes, no, no}
	// SMTCheckBeforeReuse applies full-pcpus-only to a container that has its CPUs already.
	SMTCheckBeforeReuse = Behaviour{yes, yes, yes, no}
	// MemoryReuseBeforeReading lets a container keep its pinned memory even if its request cannot be read.
	MemoryReuseBeforeReading = Behaviour{yes, yes, yes, no}
	// ResizeAllocates sends a resize through the managers like a new pod.
	ResizeAllocates = Behaviour{yes, yes, yes, no}
	// SpreadKeepsShare never lowers a NUMA node's share in distribute-cpus-across-numa.
	SpreadKeepsShare = Behaviour{yes, yes, yes, no}
	// APIServerValidatesResize has the PodResizeValidator admission plugin.
	APIServerValidatesResize = Behaviour{no, no, yes, yes}
	// FailsOnCgroupV1 defaults failCgroupV1 to true.
	FailsOnCgroupV1 = Behaviour{no, yes, yes, yes}
)

// Feature gates of 1.34, 1.35, 1.36 and 1.37.
var (
	ContainerRestartRules                        = Gate{"ContainerRestartRules", stages{alpha, betaOn, betaOn, betaOn}}
	CPUManagerPolicyAlphaOptions                 = Gate{"CPUManagerPolicyAlphaOptions", stages{alpha, alpha, alpha, alpha}}
	CPUManagerPolicyBetaOptions                  = Gate{"CPUManagerPolicyBetaOptions", stages{betaOn, betaOn, betaOn, betaOn}}
	DRAExtendedResource                          = Gate{"DRAExtendedResource", stages{alpha, alpha, betaOn, locked}}
	DRANodeAllocatableResources                  = Gate{"DRANodeAllocatableResources", stages{absent, absent, alpha, alpha}}
	InPlacePodLevelResourcesVerticalScaling      = Gate{"InPlacePodLevelResourcesVerticalScaling", stages{absent, alpha, betaOn, betaOn}}
	InPlacePodVerticalScaling                    = Gate{"InPlacePodVerticalScaling", stages{betaOn, locked, locked, locked}}
	InPlacePodVerticalScalingExclusiveCPUs       = Gate{"InPlacePodVerticalScalingExclusiveCPUs", stages{alpha, alpha, alpha, alpha}}
	InPlacePodVerticalScalingExclusiveMemory     = Gate{"InPlacePodVerticalScalingExclusiveMemory", stages{alpha, alpha, alpha, alpha}}
	InPlacePodVerticalScalingInitContainers      = Gate{"InPlacePodVerticalScalingInitContainers", stages{absent, absent, betaOn, locked}}
	InPlacePodVerticalScalingMemoryBackedVolumes = Gate{"InPlacePodVerticalScalingMemoryBackedVolumes", stages{absent, absent, absent, alpha}}
	InPlacePodVerticalScalingSchedulerPreemption = Gate{"InPlacePodVerticalScalingSchedulerPreemption", stages{absent, absent, absent, alpha}}
	NodeDeclaredFeatures                         = Gate{"NodeDeclaredFeatures", stages{absent, alpha, betaOn, locked}}
	PodLevelResourceManagers                     = Gate{"PodLevelResourceManagers", stages{absent, absent, alpha, betaOff}}
	PodLevelResources                            = Gate{"PodLevelResources", stages{betaOn, betaOn, betaOn, betaOn}}
	PodLevelResourcesFixDefaulting               = Gate{"PodLevelResourcesFixDefaulting", stages{absent, absent, absent, betaOn}}
	PodLevelResourcesFixKubeletQOSClass          = Gate{"PodLevelResourcesFixKubeletQOSClass", stages{absent, absent, absent, betaOn}}
	RestartAllContainersOnContainerExits         = Gate{"RestartAllContainersOnContainerExits", stages{absent, alpha, betaOn, betaOn}}
	SupplementalGroupsPolicy                     = Gate{"SupplementalGroupsPolicy", stages{betaOn, locked, locked, locked}}
	TaintTolerationComparisonOperators           = Gate{"TaintTolerationComparisonOperators", stages{absent, alpha, alpha, alpha}}
	TopologyManagerPolicyAlphaOptions            = Gate{"TopologyManagerPolicyAlphaOptions", stages{alpha, alpha, alpha, alpha}}
	TopologyManagerPolicyBetaOptions             = Gate{"TopologyManagerPolicyBetaOptions", stages{betaOn, betaOn, betaOn, betaOn}}
	UserNamespacesHostNetworkSupport             = Gate{"UserNamespacesHostNetworkSupport", stages{absent, alpha, alpha, alpha}}
	VolumeBindMountOptions                       = Gate{"VolumeBindMountOptions", stages{absent, absent, absent, alpha}}
)

// KubeletGates lists the gates that change a kubelet's admission.
var KubeletGates = []Gate{
	CPUManagerPolicyAlphaOptions, CPUManagerPolicyBetaOptions,
	DRAExtendedResource, DRANodeAllocatableResources,
	InPlacePodLevelResourcesVerticalScaling, InPlacePodVerticalScaling,
	InPlacePodVerticalScalingExclusiveCPUs, InPlacePodVerticalScalingExclusiveMemory,
	InPlacePodVerticalScalingInitContainers, InPlacePodVerticalScalingMemoryBackedVolumes,
	InPlacePodVerticalScalingSchedulerPreemption, NodeDeclaredFeatures,
	PodLevelResourceManagers, PodLevelResources, PodLevelResourcesFixKubeletQOSClass,
	RestartAllContainersOnContainerExits, SupplementalGroupsPolicy,
	TaintTolerationComparisonOperators,
	TopologyManagerPolicyAlphaOptions, TopologyManagerPolicyBetaOptions,
	UserNamespacesHostNetworkSupport, VolumeBindMountOptions,
}
