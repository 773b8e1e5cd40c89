package release

// What kubelets do.
var (
	// RefetchesNode judges a pod again on a fresh Node when only affinity fails.
	RefetchesNode = since("1.35")
	// ComparesPodTotals counts a running pod by the largest of its spec,
	// allocated and actuated totals, rather than container by container.
	ComparesPodTotals = since("1.37")
	// ClassesBySums calls a pod Guaranteed when its requests and limits have the
	// same sums, rather than being the same in each container.
	ClassesBySums = before("1.37")
	// DRASkipsUnlistedScalars ignores, with DRAExtendedResource on, every scalar
	// resource that allocatable does not list.
	DRASkipsUnlistedScalars = before("1.36")
	// DRASkipsZeroScalars also ignores those that allocatable lists as 0.
	DRASkipsZeroScalars = since("1.35").before("1.36")
	// DRASkipsClaimedRequests ignores only requests that the pod's status maps to a claim.
	DRASkipsClaimedRequests = since("1.36")
	// ClaimAmountsInRetiredField keeps the node resources of a pod's claims in a
	// status field that later API types no longer have.
	ClaimAmountsInRetiredField = since("1.36").before("1.37")
	// DeclaresUserNamespacesHostNetwork knows the declared feature of that name.
	DeclaresUserNamespacesHostNetwork = since("1.36")
	// DeclaresBindMountOptions knows the declared feature VolumeBindMountOptions.
	DeclaresBindMountOptions = since("1.37")
	// TrustsTCPTuningSysctls counts tcp_slow_start_after_idle and tcp_notsent_lowat as safe.
	TrustsTCPTuningSysctls = since("1.37")
	// OversizedResizeInfeasible gives up on a resize that exceeds the whole node,
	// rather than deferring it.
	OversizedResizeInfeasible = before("1.36")
	// RefusesStaticPodResize finds every resize of a static pod infeasible.
	RefusesStaticPodResize = before("1.36")
	// ManagersReadStatus gives a container exclusive CPUs and memory by its
	// allocatedResources rather than its spec.
	ManagersReadStatus = before("1.35")
	// ManagersHeedPodLevelGate skips pods with pod-level resources only while that gate is on.
	ManagersHeedPodLevelGate = before("1.36")
	// DeviceManagerSkipsClaims leaves requests that a DRA claim serves alone.
	DeviceManagerSkipsClaims = since("1.35")
	// DeviceHintsSpanAllNodes offers NUMA nodes that have no such device.
	DeviceHintsSpanAllNodes = before("1.36")
	// SMTCheckBeforeReuse applies full-pcpus-only to a container that has its CPUs already.
	SMTCheckBeforeReuse = before("1.37")
	// MemoryReuseBeforeReading lets a container keep its pinned memory even if its request cannot be read.
	MemoryReuseBeforeReading = before("1.37")
	// ResizeAllocates sends a resize through the managers like a new pod.
	ResizeAllocates = before("1.37")
	// SpreadKeepsShare never lowers a NUMA node's share in distribute-cpus-across-numa.
	SpreadKeepsShare = before("1.37")
	// APIServerValidatesResize has the PodResizeValidator admission plugin.
	APIServerValidatesResize = since("1.36")
	// FailsOnCgroupV1 defaults failCgroupV1 to true.
	FailsOnCgroupV1 = since("1.35")
	// AllowsUserAndUTSSysctls starts with user.* or kernel.domainname in allowedUnsafeSysctls.
	AllowsUserAndUTSSysctls = since("1.37")
)

// What is done to a manifest before admission.
var (
	// KnowsComparisonTolerations names Lt and Gt among the toleration operators.
	KnowsComparisonTolerations = since("1.35")
	// KnowsPodLevelResize refuses a resize of pod-level resources by naming a
	// gate, rather than outright.
	KnowsPodLevelResize = since("1.35")
	// ValidatesInitContainerResize has rules and messages for resizing ordinary
	// init containers.
	ValidatesInitContainerResize = since("1.36")
	// ValidatesStaticPodsUngated validates static manifests as if every gate were off.
	ValidatesStaticPodsUngated = before("1.35")
)
