// Package lifecycle decides, as a node's kubelet would, whether a pod is
// admitted, resized or kept across a restart, and says why.
//
// It takes pods as the API server stores them, with defaults applied. Package
// fixtures prepares raw manifests.
package lifecycle

import (
	"slices"

	"github.com/nodefit/nodefit/predicates"
)

// Pipeline is a chain of checks. It can be shared between goroutines.
type Pipeline struct {
	// The kubelet stops at a refusal among the early checks. It collects those of
	// the fit checks and offers them to preemption. The late checks come after
	// any victims have been killed.
	early, fit, late []predicates.Check
	strict           bool
}

// Option changes a Pipeline. Options apply in order.
type Option func(*Pipeline)

// New returns the kubelet's chain, with nodefit's WorkloadCapacity warning.
func New(options ...Option) *Pipeline {
	p := &Pipeline{
		early: []predicates.Check{
			predicates.ResizeFeasibility, predicates.NodePressure, predicates.Sysctls, predicates.ResourceManagers,
			predicates.OSLabel, predicates.OSField, predicates.SupplementalGroups, predicates.WorkloadCapacity,
		},
		fit:  []predicates.Check{predicates.Resources, predicates.NodeAffinity, predicates.NodeName, predicates.HostPorts, predicates.Taints},
		late: []predicates.Check{predicates.AppArmor, predicates.PodLevelResources, predicates.DeclaredFeatures, predicates.Shutdown},
	}
	for _, option := range options {
		option(p)
	}
	return p
}

// Without leaves checks out.
func Without(checks ...predicates.Check) Option {
	return func(p *Pipeline) {
		for _, stage := range p.stages() {
			*stage = slices.DeleteFunc(*stage, func(c predicates.Check) bool { return indexOf(checks, c.Name) >= 0 })
		}
	}
}

// With adds checks. They run after the OS checks and before the fit checks, so
// that nothing is preempted for a pod which they refuse. A check named like one
// in the chain takes that one's place instead.
func With(checks ...predicates.Check) Option {
	return func(p *Pipeline) {
		for _, check := range checks {
			if !p.replace(check) {
				p.early = append(p.early, check)
			}
		}
	}
}

// EnforceWorkloadCapacity makes missing workload capacity a rejection.
func EnforceWorkloadCapacity() Option { return With(predicates.EnforcedWorkloadCapacity) }

// Strict makes the verdict Unknown whenever anything was assumed.
func Strict() Option { return func(p *Pipeline) { p.strict = true } }

func (p *Pipeline) replace(check predicates.Check) bool {
	for _, stage := range p.stages() {
		if i := indexOf(*stage, check.Name); i >= 0 {
			(*stage)[i] = check
			return true
		}
	}
	return false
}

func (p *Pipeline) stages() []*[]predicates.Check {
	return []*[]predicates.Check{&p.early, &p.fit, &p.late}
}

func indexOf(checks []predicates.Check, name string) int {
	return slices.IndexFunc(checks, func(c predicates.Check) bool { return c.Name == name })
}
