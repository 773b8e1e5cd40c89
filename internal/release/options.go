package release

import (
	"fmt"
	"maps"
	"slices"
)

// Options are the policy options of one resource manager, with the gates that let a kubelet take them.
type Options struct {
	all, alpha, beta Gate
	each             []Gate
}

// The options of the CPU and topology managers.
var (
	CPUManagerOptions = Options{CPUManagerPolicyOptions, CPUManagerPolicyAlphaOptions, CPUManagerPolicyBetaOptions, []Gate{
		gate("align-by-socket", alpha("1.31")),
		gate("distribute-cpus-across-cores", alpha("1.31")),
		gate("distribute-cpus-across-numa", alpha("1.31"), betaOn("1.33")),
		gate("full-pcpus-only", betaOn("1.31"), stable("1.33")),
		gate("prefer-align-cpus-by-uncorecache", alpha("1.32"), betaOn("1.34"), stable("1.36")),
		gate("strict-cpu-reservation", alpha("1.32"), betaOn("1.33"), stable("1.35")),
	}}
	TopologyManagerOptions = Options{TopologyManagerPolicyOptions, TopologyManagerPolicyAlphaOptions, TopologyManagerPolicyBetaOptions, []Gate{
		gate("max-allowable-numa-nodes", betaOn("1.31"), stable("1.35")),
		gate("numa-allocation-strategy", alpha("1.38")),
		gate("numa-score-weights", alpha("1.38")),
		gate("prefer-closest-numa-nodes", betaOn("1.31"), stable("1.32")),
	}}
)

// CheckOptions returns why a kubelet does not start with these options, whatever their values.
func (p Profile) CheckOptions(of Options, set map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		stage := isAbsent
		if i := slices.IndexFunc(of.each, func(option Gate) bool { return option.Name == name }); i >= 0 {
			stage = of.each[i].maturityIn(p.version)
		}
		needed := []Gate{of.all}
		switch stage {
		case isAbsent:
			return fmt.Errorf("kubelet %s has no option %.60q", p, name)
		case isAlpha:
			needed = append(needed, of.alpha)
		case isBetaOn:
			needed = append(needed, of.beta)
		}
		for _, gate := range needed {
			if !p.Enabled(gate) {
				return fmt.Errorf("kubelet %s takes the option %s only with feature gate %s on", p, name, gate.Name)
			}
		}
	}
	return nil
}
