package upstream

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

type (
	// Attributes is what a handler is asked.
	Attributes = lifecycle.PodAdmitAttributes
	// Result is its answer.
	Result = lifecycle.PodAdmitResult
	// Failures are the reasons that preemption is given.
	Failures = []lifecycle.PredicateFailureReason

	// NodeGetter returns the kubelet's copy of the Node, or else asks the API server.
	NodeGetter = func(ctx context.Context, useCache bool) (*v1.Node, error)
	// Adjuster raises allocatable to cover the devices in use.
	Adjuster = func(*framework.NodeInfo, *Attributes) error
)

// Handler is an admit handler with one signature for all releases.
type Handler func(context.Context, *Attributes) Result

// Preemption is likewise a handler of failures, for one pod. It returns those that remain.
type Preemption func(context.Context, Failures) (Failures, error)

// Operation is "add" or "resize", for logs and metrics.
func Operation(attrs *Attributes) string {
	if IsResize(attrs) {
		return "resize"
	}
	return "add"
}
