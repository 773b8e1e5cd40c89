package metrics

import (
	"fmt"
	"runtime/debug"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
)

// Recover logs and counts a panic in the work on a pod, when deferred, so that
// a bug in nodefit does not take the kubelet down.
func Recover(logger klog.Logger, pod *v1.Pod) {
	if cause := recover(); cause != nil {
		Panics.Inc()
		logger.Error(fmt.Errorf("%v", cause), "Recovered from a panic in nodefit", "pod", klog.KObj(pod), "stack", string(debug.Stack()))
	}
}
