package lifecycle

import "github.com/nodefit/nodefit/predicates"

// chain is the kubelet's admission, in its order.
var chain = []struct {
	check    predicates.Stock
	stage    stage
	handler  handler
	hardness hardness
}{
	{predicates.ResizeFeasibility, early, resizeHandler, infeasible},
	{predicates.NodePressure, early, evictionHandler, blocked},
	{predicates.Sysctls, early, sysctlHandler, infeasible},
	{predicates.ResourceManagers, early, managersHandler, blocked},
	{predicates.OSLabel, early, predicateHandler, blocked},
	{predicates.OSField, early, predicateHandler, infeasible},
	{predicates.Sidecars, early, predicateHandler, infeasible},
	{predicates.SupplementalGroups, early, predicateHandler, infeasible},
	{predicates.WorkloadCapacity, early, noHandler, transient},
	{predicates.Resources, fit, predicateHandler, shortage},
	{predicates.NodeAffinity, fit, predicateHandler, blocked},
	{predicates.NodeName, fit, predicateHandler, infeasible},
	{predicates.HostPorts, fit, predicateHandler, blocked},
	{predicates.Taints, fit, predicateHandler, blocked},
	{predicates.AppArmor, late, appArmorHandler, infeasible},
	{predicates.PodLevelResources, late, podFeaturesHandler, infeasible},
	{predicates.PIDLimit, late, podFeaturesHandler, transient},
	{predicates.DeclaredFeatures, late, declaredFeaturesHandler, infeasible},
	{predicates.Shutdown, late, shutdownHandler, blocked},
}

// hardness is how hard a check's refusal is to mend. Kubelets that rank refusals report the hardest.
type hardness uint8

const (
	transient hardness = iota
	shortage
	blocked
	infeasible
)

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
	stage    stage
	handler  handler
	hardness hardness
	// changed says that an option added or replaced the check.
	changed bool
}

func stockSteps() []step {
	steps := make([]step, len(chain))
	for i, row := range chain {
		steps[i] = step{Check: row.check.Check(), stage: row.stage, handler: row.handler, hardness: row.hardness}
	}
	return steps
}
