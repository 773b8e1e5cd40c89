package lifecycle

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// Verdict is the answer to "will the kubelet admit this pod?".
type Verdict string

const (
	// Admit means that every check passed or did not apply.
	Admit Verdict = "admit"
	// Reject means that some check refuses the pod, whatever the others say.
	Reject Verdict = "reject"
	// Unknown means that no check refuses the pod, and some could not decide.
	Unknown Verdict = "unknown"
)

// ResizeStatus is what becomes of a resize.
type ResizeStatus string

const (
	// Accepted resizes are applied.
	Accepted ResizeStatus = "accepted"
	// Deferred resizes are tried again as other pods leave or shrink.
	Deferred ResizeStatus = v1.PodReasonDeferred
	// Infeasible resizes are never tried again.
	Infeasible ResizeStatus = v1.PodReasonInfeasible
)

// Decision is the kubelet's answer for one pod, with all that led to it.
type Decision struct {
	// Pod is the pod that was judged.
	Pod     *v1.Pod
	Verdict Verdict
	// Refusal is the finding that the kubelet reports, or nil unless the verdict
	// is Reject. It is one of Findings.
	Refusal *predicates.Finding
	// Findings holds all that every check found, in the order of the chain.
	Findings []predicates.Finding
	// Preempts lists the pods that the kubelet kills for a critical pod, in that
	// order. A later check can still refuse the pod.
	Preempts []*v1.Pod
	// Resize is set for a resize, unless the verdict is Unknown.
	Resize ResizeStatus

	// resizes says that Pod takes the place of a running pod, whatever the verdict.
	resizes bool
	steps   []step
	// applied says, for each of the steps, whether it concerned the pod.
	applied []bool
}

// CheckOutcome is how the named check ended.
type CheckOutcome struct {
	Name    string             `json:"name"`
	Outcome predicates.Outcome `json:"outcome"`
}

// Checks returns each check's outcome, in the order of the chain.
func (d Decision) Checks() []CheckOutcome {
	var outcomes []CheckOutcome
	for i, check := range d.steps {
		found := func(severity predicates.Severity) bool {
			return slices.ContainsFunc(d.Findings, func(f predicates.Finding) bool { return f.Check == check.Name && f.Severity == severity })
		}
		outcome := predicates.OutcomePassed
		switch {
		case !d.applied[i]:
			outcome = predicates.OutcomeNotApplicable
		case found(predicates.Rejection):
			outcome = predicates.OutcomeRejected
		case found(predicates.Unknown):
			outcome = predicates.OutcomeUnknown
		}
		outcomes = append(outcomes, CheckOutcome{check.Name, outcome})
	}
	return outcomes
}

// Reason returns the kubelet's reason for a rejection, such as "OutOfcpu", or "".
func (d Decision) Reason() string {
	if d.Refusal == nil {
		return ""
	}
	return d.Refusal.Reason
}

// Message returns the kubelet's message for a rejection, or "". A pod's status
// has it behind the prefix "Pod was rejected: ".
func (d Decision) Message() string {
	if d.Refusal == nil {
		return ""
	}
	return d.Refusal.Message()
}

// Placement returns the exclusive CPUs, pinned memory and devices that the
// pod's containers get if it is admitted. It is zero for most pods.
func (d Decision) Placement() predicates.Placement {
	for i := range d.Findings {
		if placement, ok := d.Findings[i].Evidence.(predicates.Placement); ok {
			return placement
		}
	}
	return predicates.Placement{}
}

// Apply returns state as the decision leaves it: without the victims, and with
// the pod unless it is rejected. An Unknown pod is counted, so that its share
// never looks free. A later With or Without of the same pod takes its place.
func (d Decision) Apply(state *nodestate.State) *nodestate.State {
	state = orNoNode(state).NotCounting(d.Preempts...)
	if d.Verdict == Reject || d.Pod == nil {
		return state
	}
	if after := d.Placement().After; after != nil {
		state = state.WithHoldings(after)
	}
	if d.resizes && d.Pod.UID == "" {
		state = state.NotCounting(d.Pod)
	}
	return state.Counting(d.Pod)
}

// String gives the verdict on one line, and each finding on another.
func (d Decision) String() string {
	head := string(d.Verdict)
	if d.Pod != nil {
		head += " " + footprint.Name(d.Pod)
	}
	if d.Refusal != nil {
		head += ": " + d.Reason() + ": " + d.Message()
	}
	lines := []string{head}
	for _, finding := range d.Findings {
		lines = append(lines, "  "+string(finding.Severity)+" "+finding.String())
	}
	return strings.Join(lines, "\n")
}

// first returns the index of the first finding of a severity, or -1.
func first(findings []predicates.Finding, severity predicates.Severity) int {
	return slices.IndexFunc(findings, func(f predicates.Finding) bool { return f.Severity == severity })
}
