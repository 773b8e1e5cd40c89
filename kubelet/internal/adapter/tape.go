package adapter

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// tape holds the collaborators' answers in one admission. Its replay reaches
// neither the API server nor any pod.
type tape struct {
	cached, fresh nodeAnswer

	allocatable *framework.Resource
	adjustErr   error

	failures, remaining []kubelet.PredicateFailureReason
	preemptErr          error
}

type nodeAnswer struct {
	node *v1.Node
	err  error
}

var errNotFetched = errors.New("the stock handler did not fetch it")

type preemptFunc func(context.Context, *v1.Pod, []kubelet.PredicateFailureReason, kubelet.Operation) ([]kubelet.PredicateFailureReason, error)

func (f preemptFunc) HandleAdmissionFailure(ctx context.Context, pod *v1.Pod, failures []kubelet.PredicateFailureReason, op kubelet.Operation) ([]kubelet.PredicateFailureReason, error) {
	return f(ctx, pod, failures, op)
}

func (t *tape) answer(useCache bool) *nodeAnswer {
	if useCache {
		return &t.cached
	}
	return &t.fresh
}

// record returns collaborators that pass each call on to c and note the answer.
func (t *tape) record(c Collaborators) Collaborators {
	t.fresh.err = errNotFetched
	return Collaborators{
		GetNode: func(ctx context.Context, useCache bool) (*v1.Node, error) {
			a := t.answer(useCache)
			a.node, a.err = c.GetNode(ctx, useCache)
			return a.node, a.err
		},
		AdjustAllocatable: func(info *framework.NodeInfo, attrs *kubelet.PodAdmitAttributes) error {
			t.adjustErr = c.AdjustAllocatable(info, attrs)
			t.allocatable = info.Allocatable
			return t.adjustErr
		},
		Preemption: preemptFunc(func(ctx context.Context, pod *v1.Pod, failures []kubelet.PredicateFailureReason, op kubelet.Operation) ([]kubelet.PredicateFailureReason, error) {
			t.failures = failures
			t.remaining, t.preemptErr = c.Preemption.HandleAdmissionFailure(ctx, pod, failures, op)
			return t.remaining, t.preemptErr
		}),
	}
}

// replay returns collaborators that repeat the answers. Failures other than
// those recorded stay unmended.
func (t *tape) replay() Collaborators {
	return Collaborators{
		GetNode: func(_ context.Context, useCache bool) (*v1.Node, error) {
			a := t.answer(useCache)
			return a.node, a.err
		},
		AdjustAllocatable: func(info *framework.NodeInfo, _ *kubelet.PodAdmitAttributes) error {
			if t.allocatable != nil {
				info.Allocatable = t.allocatable
			}
			return t.adjustErr
		},
		Preemption: preemptFunc(func(_ context.Context, _ *v1.Pod, failures []kubelet.PredicateFailureReason, _ kubelet.Operation) ([]kubelet.PredicateFailureReason, error) {
			if !slices.Equal(canonical(failures), canonical(t.failures)) {
				return failures, nil
			}
			return t.remaining, t.preemptErr
		}),
	}
}
