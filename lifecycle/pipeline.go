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
	// steps are in the order of their stages.
	steps []step
	// filled tells a chain from which every check was taken from the zero value.
	filled   bool
	strict   bool
	accepted note.Accepted
}

// Option changes a Pipeline. Options apply in order.
type Option func(*Pipeline)

// New returns the kubelet's chain, with nodefit's WorkloadCapacity warning.
func New(options ...Option) *Pipeline { return new(Pipeline).fill().apply(options) }

func (p *Pipeline) fill() *Pipeline {
	if !p.filled {
		p.steps, p.filled = stockSteps(), true
	}
	return p
}

func (p *Pipeline) apply(options []Option) *Pipeline {
	for _, option := range options {
		if option != nil {
			option(p)
		}
	}
	return p
}

// orStock never changes p, which goroutines may share.
func (p *Pipeline) orStock() *Pipeline {
	if p != nil && p.filled {
		return p
	}
	return New()
}

// Without leaves checks out.
func Without(checks ...predicates.Stock) Option {
	return func(p *Pipeline) {
		p.steps = slices.DeleteFunc(p.fill().steps, func(s step) bool { return slices.Contains(checks, predicates.Stock(s.Name)) })
	}
}

// With adds checks. They run after the OS checks and before the fit checks, so
// that nothing is preempted for a pod which they refuse. A check named like one
// in the chain takes that one's place instead.
func With(checks ...predicates.Check) Option {
	return func(p *Pipeline) {
		for _, check := range checks {
			if i := p.fill().indexOf(check.Name); i >= 0 {
				p.steps[i].Check, p.steps[i].changed = check, true
			} else {
				p.steps = slices.Insert(p.steps, len(p.stage(early)), step{Check: check, stage: early, handler: noHandler, changed: true})
			}
		}
	}
}

// EnforceWorkloadCapacity makes missing workload capacity a rejection.
func EnforceWorkloadCapacity() Option { return With(predicates.EnforcedWorkloadCapacity()) }

// Strict makes the verdict Unknown where it would be Admit and anything was
// assumed. A rejection stands, beside the assumptions behind it.
func Strict() Option { return func(p *Pipeline) { p.fill().strict = true } }

// Assume accepts the notes of these codes as harmless. They are then listed as
// assumptions, and make no verdict Unknown, even with Strict.
func Assume(codes ...note.Code) Option {
	return func(p *Pipeline) { p.fill().accepted = p.accepted.With(codes...) }
}

func (p *Pipeline) indexOf(name string) int {
	return slices.IndexFunc(p.steps, func(s step) bool { return s.Name == name })
}

func (p *Pipeline) stage(which stage) []step {
	start := 0
	for start < len(p.steps) && p.steps[start].stage < which {
		start++
	}
	end := start
	for end < len(p.steps) && p.steps[end].stage == which {
		end++
	}
	return p.steps[start:end]
}
