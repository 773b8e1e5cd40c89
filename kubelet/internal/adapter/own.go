package adapter

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// OwnChecks says how a handler's rules depart from the stock ones.
type OwnChecks struct {
	// WorkloadCapacity says that missing workload capacity is a rejection.
	WorkloadCapacity bool
	// Changed names the checks that a fork has added, replaced or removed. The
	// last two are marked, so that no reader takes them for the stock checks.
	Changed []string
}

// OwnChecks returns how a handler with these options departs from the stock one.
func (o Options) OwnChecks() OwnChecks {
	if o.Mode != Enforce {
		return OwnChecks{}
	}
	return OwnChecks{WorkloadCapacity: o.EnforceWorkloadCapacity, Changed: changedChecks(o.Pipeline)}
}

// isOwnCheck reports whether the stock handler has no check of that name.
func isOwnCheck(name string) bool {
	switch name {
	case predicates.OSLabel.Name, predicates.OSField.Name, predicates.SupplementalGroups.Name, lifecycle.PreemptionCheck:
		return false
	}
	return !isFitCheck(name)
}

func isCapacityCheck(name string) bool { return name == predicates.WorkloadCapacity.Name }

// waiving returns the assessment with the objections of some checks as warnings.
func (a assessment) waiving(waives func(check string) bool) assessment {
	findings := slices.Clone(a.findings)
	for i, f := range findings {
		if waives(f.Check) && (f.Severity == predicates.Rejection || f.Severity == predicates.Unknown) {
			if f.Evidence == nil {
				findings[i].Evidence = predicates.Note{Text: f.Message()}
			}
			findings[i].Severity, findings[i].Reason = predicates.Warning, ""
		}
	}
	return assessmentOf(findings)
}

// changedChecks names the checks that options add, replace or remove. A pipeline
// names its checks only in a decision, so they are tried on a blank pod.
func changedChecks(options []lifecycle.Option) (names []string) {
	if len(options) == 0 {
		return nil
	}
	blank := &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{{}}}}
	defer func() {
		if recover() != nil { // a check need not cope with such a pod
			names = []string{"(unnamed)"}
		}
	}()
	state := nodestate.Verbatim(&v1.Node{}, nil, OwnFacts())
	namesIn := func(options ...lifecycle.Option) (names []string) {
		for _, check := range predicatePipeline(options...).Admit(blank, state).Checks() {
			names = append(names, check.Name)
		}
		return names
	}

	stock, kept := namesIn(), namesIn(options...)
	var withoutStock []lifecycle.Option
	for _, name := range stock {
		withoutStock = append(withoutStock, lifecycle.Without(predicates.Check{Name: name}))
		if !slices.Contains(kept, name) {
			names = append(names, name+" (removed)")
		}
	}
	for _, name := range namesIn(append(withoutStock, options...)...) {
		if slices.Contains(stock, name) {
			name += " (replaced)"
		} else if slices.ContainsFunc(otherHandlers, func(other predicates.Check) bool { return other.Name == name }) {
			name += " (added)"
		}
		names = append(names, name)
	}
	return names
}
