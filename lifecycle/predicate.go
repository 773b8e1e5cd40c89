package lifecycle

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// Predicate is the part of the chain that the kubelet's predicate handler runs,
// with any added checks. It is for use inside a kubelet, whose own code runs the
// other handlers and preempts. It can be shared between goroutines.
type Predicate struct{ pipeline *Pipeline }

// NewPredicate returns the predicate, as the options change it.
func NewPredicate(options ...Option) Predicate {
	p := new(Pipeline).fill()
	p.steps = slices.DeleteFunc(p.steps, func(s step) bool { return s.handler != predicateHandler && s.handler != noHandler })
	return Predicate{p.apply(options)}
}

// Admission is one question to a Predicate.
type Admission struct {
	Pod *v1.Pod
	// State is the node without that pod, with the kubelet's cached Node.
	State *nodestate.State
	// FetchNode, if set, asks the API server for the Node, and returns nil if that
	// fails. It is called at most once, where the kubelet would: if only affinity fails.
	FetchNode func() *v1.Node
	// Waived names checks whose rejections and doubts count only as warnings.
	Waived []string
}

// Assessment is a Predicate's answer. With neither a Refusal nor Failures, and
// unless it IsUnknown, the pod is admitted.
type Assessment struct {
	// Findings holds all that the checks found, in their order.
	Findings []predicates.Finding
	// Refusal is a rejection that preemption is not asked to mend, or nil.
	Refusal *predicates.Finding
	// Failures are the fit checks' rejections as the kubelet hands them to preemption:
	// each Shortage, and the first of each other check. They are nil beside a Refusal.
	Failures []predicates.Finding
}

// IsUnknown reports whether a check could not decide, short of one that comes after the Refusal.
func (a Assessment) IsUnknown() bool {
	doubt := first(a.Findings, predicates.Unknown)
	return doubt >= 0 && (a.Refusal == nil || doubt < first(a.Findings, predicates.Rejection))
}

// Assess runs the checks, which are the same for a resize as for a new pod.
func (p Predicate) Assess(admission Admission) Assessment {
	if admission.Pod == nil {
		return Assessment{Findings: noPod().Findings}
	}
	pipeline := p.orStock()
	in := predicates.Input{Pod: footprint.AsStored(admission.Pod), State: orNoNode(admission.State), Accepted: pipeline.accepted}
	d := pipeline.begin(in)
	d.run(pipeline.stage(early), in)
	waive(d.Findings, admission.Waived)
	refusal, fitStart := first(d.Findings, predicates.Rejection), len(d.Findings)

	d.runFit(pipeline.stage(fit), in, func() *v1.Node {
		if refusal >= 0 || admission.FetchNode == nil {
			return nil
		}
		return admission.FetchNode()
	})
	waive(d.Findings[fitStart:], admission.Waived)
	if refusal >= 0 {
		return Assessment{Findings: d.Findings, Refusal: &d.Findings[refusal]}
	}
	return Assessment{Findings: d.Findings, Failures: failuresIn(d.Findings[fitStart:])}
}

func (p Predicate) orStock() *Pipeline {
	if p.pipeline == nil {
		return NewPredicate().pipeline
	}
	return p.pipeline
}

func waive(findings []predicates.Finding, checks []string) {
	for i, f := range findings {
		if (f.Severity == predicates.Rejection || f.Severity == predicates.Unknown) && slices.Contains(checks, f.Check) {
			demote(&findings[i])
		}
	}
}

// demote makes a warning of a finding.
func demote(f *predicates.Finding) {
	if f.Evidence == nil {
		f.Evidence = predicates.Note{Text: f.Message()}
	}
	f.Severity, f.Reason = predicates.Warning, ""
}

func failuresIn(findings []predicates.Finding) (failures []predicates.Finding) {
	for _, f := range findings {
		_, isShortage := f.Evidence.(predicates.Shortage)
		if f.Severity == predicates.Rejection && (isShortage || len(failures) == 0 || failures[len(failures)-1].Check != f.Check) {
			failures = append(failures, f)
		}
	}
	return failures
}

// Departures says how a Predicate differs from the stock handler, by the checks' names.
type Departures struct {
	// Own are the checks that the stock handler has no part in: WorkloadCapacity, and the Added.
	Own []string
	// Added, Replaced and Removed are the work of the options.
	Added, Replaced, Removed []string
}

// Departures returns how the predicate differs from the stock handler.
func (p Predicate) Departures() (d Departures) {
	pipeline, stock := p.orStock(), NewPredicate().pipeline
	for _, s := range stock.steps {
		if pipeline.indexOf(s.Name) < 0 {
			d.Removed = append(d.Removed, s.Name)
		}
	}
	for _, s := range pipeline.steps {
		if s.handler == noHandler {
			d.Own = append(d.Own, s.Name)
		}
		if stock.indexOf(s.Name) < 0 {
			d.Added = append(d.Added, s.Name)
		} else if s.changed {
			d.Replaced = append(d.Replaced, s.Name)
		}
	}
	return d
}
