// Package predicates holds the kubelet's admission checks. Each is a pure
// function of a pod and a node state, which reports what it finds rather than
// stopping at the first fault. Package lifecycle runs them in the kubelet's order.
package predicates

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// Check is one step of admission.
type Check struct {
	// Name identifies the check in findings, and must be unique in a pipeline.
	Name string
	// Applies reports whether the check concerns this pod. Nil means always.
	Applies func(Input) bool
	// Needs lists the sources without which the check is unknown.
	Needs []nodestate.Source
	// Run returns what the check finds. It must not change its input.
	Run func(Input) []Finding
}

// Input is all that a check may look at.
type Input struct {
	// Pod is the pod being judged, as the API server stores it.
	Pod *v1.Pod
	// State is the node without that pod.
	State     *nodestate.State
	Operation Operation
	// Allocated is, for a Resize, the pod with the resources that it has now.
	Allocated *v1.Pod
	// Accepted holds the gaps that the user knows to be harmless.
	Accepted note.Accepted
}

// Operation is the occasion on which the kubelet judges a pod.
type Operation int

const (
	// Add is a pod's arrival on the node.
	Add Operation = iota
	// Resize is a change to a running pod's resources.
	Resize
	// Restart is a newly started kubelet admitting its pods again.
	Restart
	// Reboot is a Restart with no container running, and before any device
	// plugin has registered.
	Reboot
)

func (o Operation) isStart() bool { return o == Restart || o == Reboot }

// Evaluate runs the check if it applies and has its inputs.
func (c *Check) Evaluate(in Input) (Outcome, []Finding) {
	if c.Applies != nil && !c.Applies(in) {
		return OutcomeNotApplicable, nil
	}
	var findings []Finding
	if len(in.State.Facts().Unreadable) > 0 {
		findings = in.unreadable(c.Needs...)
	}
	switch {
	case c.Run == nil:
		findings = []Finding{noted(note.Unmodelled, "the check has no Run function", "")}
	case findings == nil:
		findings = c.Run(in)
	case !in.blocked(findings) && in.unreadable(nodestate.SourceNode) == nil:
		findings = append(findings, c.Run(in)...)
	}
	outcome := OutcomePassed
	for i := range findings {
		findings[i] = findings[i].Accepting(in.Accepted)
		findings[i].Check = c.Name
		switch severity := findings[i].Severity; {
		case severity == Rejection:
			outcome = OutcomeRejected
		case severity == Unknown && outcome != OutcomeRejected:
			outcome = OutcomeUnknown
		}
	}
	return outcome, findings
}

// Outcome is how one check ended.
type Outcome string

// The outcomes of a check.
const (
	OutcomePassed        Outcome = "passed"
	OutcomeRejected      Outcome = "rejected"
	OutcomeNotApplicable Outcome = "notApplicable"
	OutcomeUnknown       Outcome = "unknown"
)

func (in Input) profile() release.Profile {
	return release.Profile(in.State.Release())
}

// defaultConfig stands in for a configuration that is not known.
var defaultConfig nodestate.Config

func (in Input) config() *nodestate.Config {
	if config := in.State.Facts().Config; config != nil {
		return config
	}
	return &defaultConfig
}

var needsNode = []nodestate.Source{nodestate.SourceNode}
