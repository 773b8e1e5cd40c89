package oracle

import (
	v1 "k8s.io/api/core/v1"
	core "k8s.io/kubernetes/pkg/kubelet"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

// allocator runs the chain and keeps the allocations. Before 1.34 that is the
// Kubelet itself, which the files under kubernetes/ open up.
type allocator struct{ probe *core.Probe }

func (k *kubelet) startAllocator(allocated []*v1.Pod, chain lifecycle.PodAdmitHandlers) (err error) {
	k.probe, err = core.NewProbe(k.cachedNode, k.pods, allocated, chain, k.CPUManagerPolicy, k.MemoryManagerPolicy)
	return err
}

func (k *kubelet) add(pod *v1.Pod) (ok bool, reason, message string) { return k.probe.Add(pod) }

func (k *kubelet) resize(pod *v1.Pod) (Answer, error) {
	status, message, err := k.probe.Resize(pod)
	switch status {
	case "":
		status = Ignored
	case v1.PodResizeStatusInProgress:
		status = Accepted
	}
	return Answer{Verdict: string(status), Message: message}, err
}

func (k *kubelet) victimPods() []*v1.Pod { return k.probe.Victims() }
