package adapter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/predicates"
)

// assessment is what the engine found, in the kubelet's terms.
type assessment struct {
	findings []predicates.Finding
	// refusal is a rejection that preemption is not asked to mend.
	refusal *kubelet.PodAdmitResult
	// refusedBy names the check behind refusal, if there is one.
	refusedBy string
	// failures are those of the fit checks, for preemption to mend.
	failures []kubelet.PredicateFailureReason
	// readmitted says that the pod was admitted before, and that nodefit's own
	// checks were waived for it. It is set only if some check objected.
	readmitted bool
}

func isFitCheck(name string) bool {
	switch name {
	case predicates.Resources.Name, predicates.NodeAffinity.Name, predicates.NodeName.Name, predicates.HostPorts.Name, predicates.Taints.Name:
		return true
	}
	return false
}

// assessmentOf takes findings in the order of the chain. It passes over the
// engine's own forecast of preemption, as the kubelet's handler does the real thing.
func assessmentOf(findings []predicates.Finding) assessment {
	a := assessment{findings: findings}
	var failedCheck string
	for _, f := range findings {
		shortage, isShortage := f.Evidence.(predicates.Shortage)
		switch {
		case isShortage && f.Check == predicates.Resources.Name:
			a.failures = append(a.failures, &kubelet.InsufficientResourceError{
				ResourceName: shortage.Resource, Requested: shortage.Requested, Used: shortage.Used, Capacity: shortage.Allocatable,
			})
		case f.Severity != predicates.Rejection, f.Check == failedCheck:
		case isFitCheck(f.Check):
			failedCheck = f.Check // the kubelet has one failure for any number of ports or taints
			description := strings.TrimPrefix(f.Message(), "Predicate "+f.Reason+" failed: ")
			a.failures = append(a.failures, &kubelet.PredicateFailureError{PredicateName: f.Reason, PredicateDesc: description})
		case len(a.failures) == 0:
			a.refusal, a.refusedBy = rejection(f.Reason, f.Message()), f.Check
			return a
		}
	}
	return a
}

// objects reports whether the pod, or one that it would preempt, stands to lose.
func (a assessment) objects() bool { return a.refusal != nil || len(a.failures) > 0 }

// isUnknown reports whether a check could not decide, short of one that follows the refusal.
func (a assessment) isUnknown() bool {
	for _, f := range a.findings {
		if f.Severity == predicates.Unknown {
			return true
		} else if f.Severity == predicates.Rejection && f.Check == a.refusedBy {
			break
		}
	}
	return false
}

// overlooksCapacity reports whether the pod lacks workload capacity and is not refused for it.
func (a assessment) overlooksCapacity() bool {
	return slices.ContainsFunc(a.findings, func(f predicates.Finding) bool { return isCapacityCheck(f.Check) && f.Severity == predicates.Warning })
}

func (a assessment) failsOnlyAffinity() bool {
	if len(a.failures) != 1 {
		return false
	}
	failure, ok := a.failures[0].(*kubelet.PredicateFailureError)
	return ok && failure.PredicateName == predicates.NodeAffinity.Name
}

// settle offers the failures to preemption, and reports the first that remains.
func (a assessment) settle(ctx context.Context, attrs *kubelet.PodAdmitAttributes, preemption kubelet.AdmissionFailureHandler, log stockLog) kubelet.PodAdmitResult {
	if a.refusal != nil {
		log.refusedEarly(attrs.Pod, a.refusal)
		return *a.refusal
	}
	if len(a.failures) == 0 {
		return kubelet.PodAdmitResult{Admit: true}
	}
	remaining, err := preemption.HandleAdmissionFailure(ctx, attrs.Pod, a.failures, attrs.Operation)
	if err != nil {
		log.preemptionFailed(attrs.Pod, err)
		return *rejection(kubelet.UnexpectedAdmissionError, "Unexpected error while attempting to recover from admission failure: "+err.Error())
	}
	if len(remaining) == 0 {
		return kubelet.PodAdmitResult{Admit: true}
	}
	result := rejectionFor(remaining[0])
	log.didNotFit(attrs.Pod, result)
	return *result
}

func rejectionFor(failure kubelet.PredicateFailureReason) *kubelet.PodAdmitResult {
	switch failure := failure.(type) {
	case *kubelet.InsufficientResourceError:
		return rejection(kubelet.InsufficientResourcePrefix+string(failure.ResourceName), failure.Error())
	case *kubelet.PredicateFailureError:
		return rejection(failure.PredicateName, failure.Error())
	default:
		return rejection(kubelet.UnexpectedPredicateFailureType, fmt.Sprintf("GeneralPredicates failed due to %v, which is unexpected.", failure))
	}
}

func rejection(reason, message string) *kubelet.PodAdmitResult {
	return &kubelet.PodAdmitResult{Reason: reason, Message: message}
}
