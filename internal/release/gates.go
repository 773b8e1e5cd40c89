package release

// The feature gates that nodefit reads. A stage lasts until the next one.
var (
	ContainerRestartRules                        = gate("ContainerRestartRules", alpha("1.34"), betaOn("1.35"))
	CPUManagerPolicyAlphaOptions                 = kubeletGate("CPUManagerPolicyAlphaOptions", alpha("1.34"))
	CPUManagerPolicyBetaOptions                  = kubeletGate("CPUManagerPolicyBetaOptions", betaOn("1.34"))
	DRAExtendedResource                          = kubeletGate("DRAExtendedResource", alpha("1.34"), betaOn("1.36"), locked("1.37"))
	DRANodeAllocatableResources                  = kubeletGate("DRANodeAllocatableResources", alpha("1.36"))
	InPlacePodLevelResourcesVerticalScaling      = kubeletGate("InPlacePodLevelResourcesVerticalScaling", alpha("1.35"), betaOn("1.36"))
	InPlacePodVerticalScaling                    = kubeletGate("InPlacePodVerticalScaling", betaOn("1.34"), locked("1.35"))
	InPlacePodVerticalScalingExclusiveCPUs       = kubeletGate("InPlacePodVerticalScalingExclusiveCPUs", alpha("1.34"))
	InPlacePodVerticalScalingExclusiveMemory     = kubeletGate("InPlacePodVerticalScalingExclusiveMemory", alpha("1.34"))
	InPlacePodVerticalScalingInitContainers      = kubeletGate("InPlacePodVerticalScalingInitContainers", betaOn("1.36"), locked("1.37"))
	InPlacePodVerticalScalingMemoryBackedVolumes = kubeletGate("InPlacePodVerticalScalingMemoryBackedVolumes", alpha("1.37"))
	InPlacePodVerticalScalingSchedulerPreemption = kubeletGate("InPlacePodVerticalScalingSchedulerPreemption", alpha("1.37"))
	NodeDeclaredFeatures                         = kubeletGate("NodeDeclaredFeatures", alpha("1.35"), betaOn("1.36"), locked("1.37"))
	PodLevelResourceManagers                     = kubeletGate("PodLevelResourceManagers", alpha("1.36"), betaOff("1.37"))
	PodLevelResources                            = kubeletGate("PodLevelResources", betaOn("1.34"))
	PodLevelResourcesFixDefaulting               = gate("PodLevelResourcesFixDefaulting", betaOn("1.37"))
	PodLevelResourcesFixKubeletQOSClass          = kubeletGate("PodLevelResourcesFixKubeletQOSClass", betaOn("1.37"))
	RestartAllContainersOnContainerExits         = kubeletGate("RestartAllContainersOnContainerExits", alpha("1.35"), betaOn("1.36"))
	SupplementalGroupsPolicy                     = kubeletGate("SupplementalGroupsPolicy", betaOn("1.34"), locked("1.35"))
	TaintTolerationComparisonOperators           = kubeletGate("TaintTolerationComparisonOperators", alpha("1.35"))
	TopologyManagerPolicyAlphaOptions            = kubeletGate("TopologyManagerPolicyAlphaOptions", alpha("1.34"))
	TopologyManagerPolicyBetaOptions             = kubeletGate("TopologyManagerPolicyBetaOptions", betaOn("1.34"))
	UserNamespacesHostNetworkSupport             = kubeletGate("UserNamespacesHostNetworkSupport", alpha("1.35"))
	VolumeBindMountOptions                       = kubeletGate("VolumeBindMountOptions", alpha("1.37"))

	// PreventStaticPodAPIReferences drops static manifests that name API objects.
	// 1.37 removed the gate and kept the rule.
	PreventStaticPodAPIReferences = gate("PreventStaticPodAPIReferences", betaOn("1.34"), locked("1.37"))
)
