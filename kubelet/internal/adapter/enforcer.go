package adapter

import (
	"context"

	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

// enforcer lets nodefit decide.
type enforcer struct {
	kubelet Collaborators
	engine  *engine
}

// admit kills no pod until the assessment is complete, so the stock handler can
// always start afresh.
func (e enforcer) admit(ctx context.Context, attrs *kubelet.PodAdmitAttributes) kubelet.PodAdmitResult {
	logger := klog.FromContext(ctx)
	a := admission{engine: e.engine, attrs: attrs, kubelet: e.kubelet, stock: stockLog{logger}}
	found, ok := a.try(ctx, Enforce)
	if !ok {
		return e.kubelet.askStock(ctx, attrs)
	}

	var result kubelet.PodAdmitResult
	if found.readmitted && found.objects() {
		// Neither a bug of ours nor a fork's stricter form of a check may end a running pod.
		result = e.kubelet.askStock(ctx, attrs)
	} else {
		result = found.settle(ctx, attrs, e.kubelet.Preemption, a.stock)
	}
	report(logger, Enforce, attrs, found, result)
	return result
}
