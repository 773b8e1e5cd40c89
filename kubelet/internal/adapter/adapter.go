// Package adapter puts nodefit's engine in the place of the kubelet's predicate
// admit handler.
package adapter

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/lifecycle"
)

// Collaborators are what the kubelet gives to its predicate handler.
type Collaborators struct {
	// GetNode returns the kubelet's copy of the Node, or else asks the API server.
	GetNode func(ctx context.Context, useCache bool) (*v1.Node, error)
	// Preemption kills pods to make room for a critical one.
	Preemption kubelet.AdmissionFailureHandler
	// AdjustAllocatable raises allocatable to cover the devices in use.
	AdjustAllocatable func(*framework.NodeInfo, *kubelet.PodAdmitAttributes) error
}

func (c Collaborators) stockHandler() kubelet.PodAdmitHandler {
	return kubelet.NewPredicateAdmitHandler(c.GetNode, c.Preemption, c.AdjustAllocatable)
}

// Options configure a handler.
type Options struct {
	Mode Mode
	// EnforceWorkloadCapacity makes missing workload capacity a rejection.
	EnforceWorkloadCapacity bool
	// Pipeline adds, replaces or removes checks.
	Pipeline []lifecycle.Option
}

// New returns the predicate handler of a mode. It reads the feature gates, which
// must have been set by then.
func New(c Collaborators, options Options) kubelet.PodAdmitHandler {
	if options.Mode == Off {
		return c.stockHandler()
	}
	metrics.Register()
	if options.Mode == Shadow {
		// The stock handler has no such check to compare with, so it only warns.
		return &shadow{kubelet: c, engine: newEngine(false, options.Pipeline)}
	}
	return &enforcer{kubelet: c, engine: newEngine(options.EnforceWorkloadCapacity, options.Pipeline)}
}

// enforcer lets nodefit decide.
type enforcer struct {
	kubelet Collaborators
	engine  *engine
}

// Admit kills no pod until the assessment is complete, so the stock handler can
// always start afresh.
func (e *enforcer) Admit(ctx context.Context, attrs *kubelet.PodAdmitAttributes) kubelet.PodAdmitResult {
	found, ok := e.engine.try(ctx, Enforce, attrs, e.kubelet)
	if !ok {
		return e.kubelet.stockHandler().Admit(ctx, attrs)
	}
	result := found.settle(ctx, attrs, e.kubelet.Preemption)
	report(klog.FromContext(ctx), Enforce, attrs, found, result)
	return result
}

// try assesses a pod. It reports false after a panic or an unknown verdict.
func (e *engine) try(ctx context.Context, mode Mode, attrs *kubelet.PodAdmitAttributes, c Collaborators) (found assessment, ok bool) {
	logger := klog.FromContext(ctx)
	defer metrics.Recover(logger, attrs.Pod)
	start := time.Now()
	found = e.assess(ctx, attrs, c)
	metrics.Duration.Observe(time.Since(start).Seconds())
	if found.isUnknown() {
		reportUnknown(logger, mode, attrs, found)
		return found, false
	}
	return found, true
}
