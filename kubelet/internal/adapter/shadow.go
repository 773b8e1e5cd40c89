package adapter

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
)

// shadow lets the stock handler decide, then runs nodefit on a replay of what
// that handler was told.
type shadow struct {
	kubelet Collaborators
	engine  *engine
}

func (s shadow) admit(ctx context.Context, attrs *kubelet.PodAdmitAttributes) kubelet.PodAdmitResult {
	var heard tape
	stock := heard.record(s.kubelet, attrs).askStock(ctx, attrs)
	s.compare(ctx, attrs, &heard, stock)
	return stock
}

func (s shadow) compare(ctx context.Context, attrs *kubelet.PodAdmitAttributes, heard *tape, stock kubelet.PodAdmitResult) {
	logger := klog.FromContext(ctx)
	defer metrics.Recover(logger, attrs.Pod)
	replay := heard.replay()
	replay.WasAdmitted = s.kubelet.WasAdmitted
	// The stock handler has written its own lines.
	a := admission{engine: s.engine, attrs: attrs, kubelet: replay}
	found, ok := a.try(ctx, Shadow)
	if !ok {
		return
	}
	ours := found.settle(ctx, attrs, replay.Preemption, a.stock)
	report(logger, Shadow, attrs, found, ours)

	// Beside the results, compare all failures: they choose a critical pod's victims.
	ourFailures, stockFailures := canonical(found.failures), canonical(heard.failures)
	if found.refusal != nil || !heard.offered && !stock.Admit && stock == ours {
		ourFailures = nil
	}
	if ours != stock || !slices.Equal(ourFailures, stockFailures) {
		metrics.Disagreements.Inc()
		logger.Error(nil, "nodefit disagrees with the stock handler", "pod", klog.KObj(attrs.Pod), "podUID", attrs.Pod.UID, "operation", upstream.Operation(attrs),
			"stock", stock, "nodefit", ours, "stockFailures", stockFailures, "nodefitFailures", ourFailures, "findings", describe(found.Findings))
	}
}

// canonical spells out failures, with the shortages of scalar resources sorted:
// the stock handler lists those in map order.
func canonical(failures []kubelet.PredicateFailureReason) []string {
	texts := make([]string, len(failures))
	scalarsFrom := 0
	for i, failure := range failures {
		texts[i] = failure.GetReason()
		shortage, isShortage := failure.(*kubelet.InsufficientResourceError)
		if isShortage {
			texts[i] = shortage.Error()
		}
		if isShortage && shortage.ResourceName != v1.ResourcePods && !footprint.IsStandard(shortage.ResourceName) {
			slices.Sort(texts[scalarsFrom : i+1])
		} else {
			scalarsFrom = i + 1
		}
	}
	return texts
}
