package release

// Behaviours of 1.34, 1.35, 1.36 and 1.37 that act on a manifest before admission.
var (
	// KnowsComparisonTolerations names Lt and Gt among the toleration operators.
	KnowsComparisonTolerations = Behaviour{no, yes, yes, yes}
	// KnowsPodLevelResize refuses a resize of pod-level resources by naming a
	// gate, rather than outright.
	KnowsPodLevelResize = Behaviour{no, yes, yes, yes}
	// ValidatesInitContainerResize has rules and messages for resizing ordinary
	// init containers.
	ValidatesInitContainerResize = Behaviour{no, no, yes, yes}
	// ValidatesStaticPodsUngated validates static manifests as if every gate were off.
	ValidatesStaticPodsUngated = Behaviour{yes, no, no, no}
)

// PreventStaticPodAPIReferences drops static manifests that name API objects.
// 1.37 removed the gate and kept the rule.
var PreventStaticPodAPIReferences = Gate{"PreventStaticPodAPIReferences", stages{betaOn, betaOn, betaOn, locked}}
