package lifecycle

import "github.com/nodefit/nodefit/predicates"

// chain is the kubelet's admission, in its order.
var chain = []struct {
	check   predicates.Stock
	stage   stage
	handler handler
}{
	{predicates.ResizeFeasibility, early, resizeHandler},
	{predicates.NodePressure, early, evictionHandler},
	{predicates.Sysctls, early, sysctlHandler},
	{predicates.ResourceManagers, early, managersHandler},
	{predicates.OSLabel, early, predicateHandler},
	{predicates.OSField, early, predicateHandler},
	{predicates.SupplementalGroups, early, predicateHandler},
	{predicates.WorkloadCapacity, early, noHandler},
	{predicates.Resources, fit, predicateHandler},
	{predicates.NodeAffinity, fit, predicateHandler},
	{predicates.NodeName, fit, predicateHandler},
	{predicates.HostPorts, fit, predicateHandler},
	{predicates.Taints, fit, predicateHandler},
	{predicates.AppArmor, late, appArmorHandler},
	{predicates.PodLevelResources, late, podFeaturesHandler},
	{predicates.DeclaredFeatures, late, declaredFeaturesHandler},
	{predicates.Shutdown, late, shutdownHandler},
}

type stage uint8

const (
	// early checks end the admission with their first rejection.
	early stage = iota
	// fit checks have their rejections collected, and offered to preemption.
	fit
	// late checks come after any victims have been killed.
	late
)

// handler is the admit handler that makes a check in a stock kubelet.
type handler uint8

const (
	// noHandler marks nodefit's own checks and added ones. A patched kubelet runs
	// them in its predicate handler.
	noHandler handler = iota
	resizeHandler
	evictionHandler
	sysctlHandler
	managersHandler
	predicateHandler
	appArmorHandler
	podFeaturesHandler
	declaredFeaturesHandler
	shutdownHandler
)

type step struct {
	predicates.Check
	stage   stage
	handler handler
	// changed says that an option added or replaced the check.
	changed bool
}

func stockSteps() []step {
	steps := make([]step, len(chain))
	for i, row := range chain {
		steps[i] = step{Check: row.check.Check(), stage: row.stage, handler: row.handler}
	}
	return steps
}
