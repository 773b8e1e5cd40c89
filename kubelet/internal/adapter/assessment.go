package adapter

import (
	"context"
	"fmt"
	"slices"

	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// assessment is what the engine found, in the kubelet's terms.
type assessment struct {
	lifecycle.Assessment
	// state is the node that was judged, or nil if there was none.
	state *nodestate.State
	// refusal is the engine's, or one for a collaborator's error.
	refusal  *kubelet.PodAdmitResult
	failures []kubelet.PredicateFailureReason
	// readmitted says that the pod was admitted before, and that nodefit's own
	// checks were waived for it. It is set only if some check objected.
	readmitted bool
}

func assessmentOf(found lifecycle.Assessment) assessment {
	a := assessment{Assessment: found}
	if found.Refusal != nil {
		a.refusal = rejection(found.Refusal.Reason, found.Refusal.Message())
	}
	for _, f := range found.Failures {
		if shortage, ok := f.Evidence.(predicates.Shortage); ok {
			a.failures = append(a.failures, &kubelet.InsufficientResourceError{
				ResourceName: shortage.Resource, Requested: shortage.Requested, Used: shortage.Used, Capacity: shortage.Allocatable,
			})
		} else {
			a.failures = append(a.failures, &kubelet.PredicateFailureError{PredicateName: f.Reason, PredicateDesc: f.Description()})
		}
	}
	return a
}

// objects reports whether the pod, or one that it would preempt, stands to lose.
func (a assessment) objects() bool { return a.refusal != nil || len(a.failures) > 0 }

var capacityCheck = predicates.WorkloadCapacity.Name()

// overlooksCapacity reports whether the pod lacks workload capacity and is not refused for it.
func (a assessment) overlooksCapacity() bool {
	return slices.ContainsFunc(a.Findings, func(f predicates.Finding) bool { return f.Check == capacityCheck && f.Severity == predicates.Warning })
}

// settle offers the failures to preemption, and reports one that remains.
func (a assessment) settle(ctx context.Context, attrs *kubelet.PodAdmitAttributes, preemption kubelet.AdmissionFailureHandler, log stockLog) kubelet.PodAdmitResult {
	if a.refusal != nil {
		log.refusedEarly(attrs.Pod, a.refusal)
		return *a.refusal
	}
	if len(a.failures) == 0 {
		return kubelet.PodAdmitResult{Admit: true}
	}
	remaining, err := upstream.Preempt(ctx, preemption, attrs, a.failures)
	if err != nil {
		log.preemptionFailed(attrs.Pod, err)
		return *rejection(kubelet.UnexpectedAdmissionError, "Unexpected error while attempting to recover from admission failure: "+err.Error())
	}
	if len(remaining) == 0 {
		return kubelet.PodAdmitResult{Admit: true}
	}
	result := rejectionFor(remaining[0])
	for _, failure := range remaining[1:] {
		if other := rejectionFor(failure); upstream.Outranks(*other, *result) {
			result = other
		}
	}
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
	return new(upstream.Rejection(reason, message))
}
