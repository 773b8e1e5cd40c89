package predicates

import "slices"

// Stock names one of this package's checks. Package lifecycle has their order.
type Stock string

var stockChecks = []*Check{
	&nodeAffinityCheck,
	&appArmorCheck,
	&declaredFeaturesCheck,
	&resourceManagersCheck,
	&nodeNameCheck,
	&osLabelCheck,
	&osFieldCheck,
	&pidLimitCheck,
	&podLevelResourcesCheck,
	&hostPortsCheck,
	&nodePressureCheck,
	&resizeFeasibilityCheck,
	&resourcesCheck,
	&shutdownCheck,
	&sidecarsCheck,
	&supplementalGroupsCheck,
	&sysctlsCheck,
	&taintsCheck,
	&workloadCapacityCheck,
}

// Name returns the Check of the findings that the check makes.
func (s Stock) Name() string { return string(s) }

// Check returns a copy of the check, which the caller may change or wrap.
func (s Stock) Check() Check {
	check := *s.shared()
	check.Needs = slices.Clone(check.Needs)
	return check
}

// Evaluate runs the check if it applies and has its inputs.
func (s Stock) Evaluate(in Input) (Outcome, []Finding) { return s.shared().Evaluate(in) }

// shared gives a name that is none of the constants a check that is always unknown.
func (s Stock) shared() *Check {
	for _, check := range stockChecks {
		if check.Name == s.Name() {
			return check
		}
	}
	return &Check{Name: s.Name()}
}
