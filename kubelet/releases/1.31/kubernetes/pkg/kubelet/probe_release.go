package kubelet

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	"k8s.io/kubernetes/pkg/kubelet/status"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

func probeConfig(cpuPolicy, memoryPolicy string) cm.NodeConfig {
	return cm.NodeConfig{CPUManagerPolicy: cpuPolicy, ExperimentalMemoryManagerPolicy: memoryPolicy}
}

func (p *Probe) start() { p.kl.statusManager = unsentStatuses{status.NewInMemory()} }

func (p *Probe) setAllocated(pod *v1.Pod) error { return p.kl.statusManager.SetPodAllocation(pod) }

// Resize does SyncPod's part. The status is empty if the kubelet sees nothing to
// judge. The message is the one that this release only logs.
func (p *Probe) Resize(pod *v1.Pod) (status v1.PodResizeStatus, message string, err error) {
	if resizes() && !kubetypes.IsStaticPod(pod) {
		p.kl.handlePodResourcesResize(pod)
	}
	if p.refusal != nil {
		message = p.refusal.Message
	}
	status, _ = p.kl.statusManager.GetPodResizeStatus(string(pod.UID))
	return status, message, nil
}
