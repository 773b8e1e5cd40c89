// Package adapter puts nodefit's engine in the place of the kubelet's predicate
// admit handler.
package adapter

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/lifecycle"
)

// Collaborators are what the kubelet gives to its predicate handler.
type Collaborators struct {
	GetNode upstream.NodeGetter
	// Preemption kills pods to make room for a critical one.
	Preemption        kubelet.AdmissionFailureHandler
	AdjustAllocatable upstream.Adjuster
	// WasAdmitted reports whether an earlier kubelet on the node admitted the
	// pod. The stock handler has no such collaborator.
	WasAdmitted func(*v1.Pod) bool
}

func (c Collaborators) stockHandler() kubelet.PodAdmitHandler {
	return upstream.StockPredicate(c.GetNode, c.Preemption, c.AdjustAllocatable)
}

func (c Collaborators) askStock(ctx context.Context, attrs *upstream.Attributes) upstream.Result {
	return upstream.Admit(ctx, c.stockHandler(), attrs)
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
		return upstream.Handler(shadow{kubelet: c, engine: newEngine(false, options.Pipeline)}.admit)
	}
	return upstream.Handler(enforcer{kubelet: c, engine: newEngine(options.EnforceWorkloadCapacity, options.Pipeline)}.admit)
}

// try assesses a pod. It reports false after a panic or an unknown verdict.
func (a *admission) try(ctx context.Context, mode Mode) (found assessment, ok bool) {
	logger := klog.FromContext(ctx)
	defer metrics.Recover(logger, a.attrs.Pod)
	start := time.Now()
	found = a.assess(ctx)
	metrics.Duration.Observe(time.Since(start).Seconds())
	if found.IsUnknown() {
		reportUnknown(logger, mode, a.attrs, found)
		return found, false
	}
	return found, true
}
