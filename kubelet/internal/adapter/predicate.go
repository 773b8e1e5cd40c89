package adapter

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
)

// stockLog writes the stock handler's log lines, with their keys and verbosity,
// because people's alerts match them. This file has the name of the stock one, for
// --vmodule. The zero value writes nothing.
type stockLog struct{ logger klog.Logger }

func (l stockLog) noNode(err error) { l.logger.Error(err, "Cannot get Node info") }

func (l stockLog) fetchFailed(err error) {
	l.logger.Error(err, "Failed to synchronously fetch node info")
}

func (l stockLog) incomparableTaints(pod *v1.Pod, node *v1.Node) {
	if len(node.Spec.Taints) > 0 && !footprint.IsStatic(pod) {
		upstream.LogIncomparableTaints(l.logger, pod, node)
	}
}

// refusedEarly is silent on the OS checks, as the stock handler is.
func (l stockLog) refusedEarly(pod *v1.Pod, result *kubelet.PodAdmitResult) {
	if result.Reason == kubelet.SupplementalGroupsPolicyNotSupported || result.Reason == kubelet.UnexpectedAdmissionError {
		l.logger.Info("Failed to admit pod", "pod", klog.KObj(pod), "message", result.Message)
	}
}

func (l stockLog) preemptionFailed(pod *v1.Pod, err error) {
	l.logger.Info("Failed to admit pod, unexpected error while attempting to recover from admission failure", "pod", klog.KObj(pod), "err", err)
}

func (l stockLog) didNotFit(pod *v1.Pod, result *kubelet.PodAdmitResult) {
	if result.Reason == kubelet.UnexpectedPredicateFailureType {
		l.logger.Info("Failed to admit pod", "pod", klog.KObj(pod), "err", result.Message)
	} else {
		l.logger.V(2).Info("Predicate failed on Pod", "pod", klog.KObj(pod), "err", result.Message)
	}
}
