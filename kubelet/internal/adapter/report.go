package adapter

import (
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// holdersShown is how many holders of each scarce resource the log names.
const holdersShown = 5

// report counts a verdict, and logs a rejection or what a pod was let off.
func report(logger klog.Logger, mode Mode, attrs *kubelet.PodAdmitAttributes, found assessment, result kubelet.PodAdmitResult) {
	defer metrics.Recover(logger, attrs.Pod)
	if !result.Admit {
		count(mode, attrs, lifecycle.Reject)
		logger.Info("nodefit rejects pod", "pod", klog.KObj(attrs.Pod), "podUID", attrs.Pod.UID, "mode", mode, "operation", upstream.Operation(attrs),
			"reason", result.Reason, "message", result.Message, "findings", describe(found.Findings), "holders", largestHolders(found))
		return
	}
	count(mode, attrs, lifecycle.Admit)
	if found.readmitted && len(found.Findings) > 0 {
		logger.Info("nodefit keeps pod that was admitted before", "pod", klog.KObj(attrs.Pod), "mode", mode, "findings", describe(found.Findings))
	}
	if found.overlooksCapacity() {
		logger.Info("nodefit admits pod without workload capacity", "pod", klog.KObj(attrs.Pod), "mode", mode, "findings", describe(found.Findings))
	}
}

func reportUnknown(logger klog.Logger, mode Mode, attrs *kubelet.PodAdmitAttributes, found assessment) {
	count(mode, attrs, lifecycle.Unknown)
	logger.Info("nodefit leaves pod to the stock handler", "pod", klog.KObj(attrs.Pod), "mode", mode, "findings", describe(found.Findings))
}

func count(mode Mode, attrs *kubelet.PodAdmitAttributes, verdict lifecycle.Verdict) {
	metrics.Decisions.WithLabelValues(string(mode), upstream.Operation(attrs), string(verdict)).Inc()
}

func describe(findings []predicates.Finding) []string {
	texts := make([]string, len(findings))
	for i, f := range findings {
		if shortage, ok := f.Evidence.(predicates.Shortage); ok {
			texts[i] = f.Check + ": " + string(shortage.Resource) + ": " + shortage.String()
		} else {
			texts[i] = f.String()
		}
	}
	return texts
}

// largestHolders lists "namespace/name=amount" for each resource that is short.
func largestHolders(found assessment) map[string][]string {
	largest := map[string][]string{}
	for _, f := range found.Findings {
		shortage, ok := f.Evidence.(predicates.Shortage)
		if !ok {
			continue
		}
		name := string(shortage.Resource)
		for _, h := range found.state.LargestHolders(shortage.Resource, holdersShown) {
			largest[name] = append(largest[name], footprint.Name(h.Pod)+"="+words.Amount(shortage.Resource, h.Amount))
		}
	}
	return largest
}
