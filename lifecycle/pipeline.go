// Package lifecycle decides, as a node's kubelet would, whether a pod is
// admitted, resized or kept across a restart, and says why.
//
// It takes pods as the API server stores them. Of a pod that was never stored it
// fills in only the requests and host ports; package fixtures takes a manifest
// through all of the API server's steps.
package lifecycle

import (
	"slices"

	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

// Pipeline is a chain of checks. It can be shared between goroutines. The zero
// value is the kubelet's chain, as from New.
type Pipeline struct {
	// The kubelet stops at a refusal among the early checks. It collects those of
	// the fit checks and offers them to preemption. The late checks come after
	// any victims have been killed.
	early, fit, late []predicates.Check
	// filled tells a chain from which every check was taken from the zero value.
	filled   bool
	strict   bool
	accepted note.Accepted
}

// Option changes a Pipeline. Options apply in order.
type Option func(*Pipeline)

// New returns the kubelet's chain, with nodefit's WorkloadCapacity warning.
func New(options ...Option) *Pipeline {
	p := new(Pipeline)
	p.fill()
	for _, option := range options {
		if option != nil {
			option(p)
		}
	}
	return p
}

func (p *Pipeline) fill() {
	if p.filled {
		return
	}
	p.filled = true
	p.early = []predicates.Check{
		predicates.ResizeFeasibility, predicates.NodePressure, predicates.Sysctls, predicates.ResourceManagers,
		predicates.OSLabel, predicates.OSField, predicates.SupplementalGroups, predicates.WorkloadCapacity,
	}
	p.fit = []predicates.Check{predicates.Resources, predicates.NodeAffinity, predicates.NodeName, predicates.HostPorts, predicates.Taints}
	p.late = []predicates.Check{predicates.AppArmor, predicates.PodLevelResources, predicates.DeclaredFeatures, predicates.Shutdown}
}

// orStock never changes p, which goroutines may share.
func (p *Pipeline) orStock() *Pipeline {
	if p != nil && p.filled {
		return p
	}
	return New()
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
func Strict() Option {
	return func(p *Pipeline) {
		p.fill()
		p.strict = true
	}
}

// Assume accepts the notes of these codes as harmless. They are then listed as
// assumptions, and make no verdict Unknown, even with Strict.
func Assume(codes ...note.Code) Option {
	return func(p *Pipeline) {
		p.fill()
		p.accepted = p.accepted.With(codes...)
	}
}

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
	p.fill()
	return []*[]predicates.Check{&p.early, &p.fit, &p.late}
}

func indexOf(checks []predicates.Check, name string) int {
	return slices.IndexFunc(checks, func(c predicates.Check) bool { return c.Name == name })
}
