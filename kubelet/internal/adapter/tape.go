package adapter

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/nodefit/nodefit/kubelet/internal/upstream"
)

// tape holds the collaborators' answers in one admission. Its replay reaches
// neither the API server nor any pod.
type tape struct {
	cached, fresh nodeAnswer

	allocatable *framework.Resource
	adjustErr   error

	failures, remaining []kubelet.PredicateFailureReason
	preemptErr          error
	// offered is false in a dry run, where the stock handler tells preemption of no failures.
	offered bool
}

type nodeAnswer struct {
	node *v1.Node
	err  error
}

var errNotFetched = errors.New("the stock handler did not fetch it")

func (t *tape) answer(useCache bool) *nodeAnswer {
	if useCache {
		return &t.cached
	}
	return &t.fresh
}

// record returns collaborators that pass each call on to c and note the answer.
func (t *tape) record(c Collaborators, attrs *upstream.Attributes) Collaborators {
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
		Preemption: upstream.Preemption(func(ctx context.Context, failures upstream.Failures) (upstream.Failures, error) {
			t.failures, t.offered = failures, true
			t.remaining, t.preemptErr = upstream.Preempt(ctx, c.Preemption, attrs, failures)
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
		Preemption: upstream.Preemption(func(_ context.Context, failures upstream.Failures) (upstream.Failures, error) {
			if !slices.Equal(canonical(failures), canonical(t.failures)) {
				return failures, nil
			}
			return t.remaining, t.preemptErr
		}),
	}
}
