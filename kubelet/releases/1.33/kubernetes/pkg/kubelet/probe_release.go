package kubelet

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	kubecontainer "k8s.io/kubernetes/pkg/kubelet/container"
	"k8s.io/kubernetes/pkg/kubelet/status"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

func probeConfig(cpuPolicy, memoryPolicy string) cm.NodeConfig {
	return cm.NodeConfig{CPUManagerPolicy: cpuPolicy, MemoryManagerPolicy: memoryPolicy}
}

func (p *Probe) start() {
	p.kl.statusManager = unsentStatuses{status.NewManager(nil, p.kl.podManager, nil, nil)}
	p.kl.allocationManager, p.kl.containerRuntime = allocation.NewInMemoryManager(), swapless{}
	p.kl.crashLoopBackOff = flowcontrol.NewBackOff(0, 0)
}

type swapless struct{ kubecontainer.Runtime }

func (swapless) GetContainerSwapBehavior(*v1.Pod, *v1.Container) kubetypes.SwapBehavior {
	return kubetypes.NoSwap
}

func (p *Probe) setAllocated(pod *v1.Pod) error {
	return p.kl.allocationManager.SetAllocatedResources(pod)
}

// Resize does SyncPod's part. The status is empty if the kubelet sees nothing to judge.
func (p *Probe) Resize(pod *v1.Pod) (v1.PodResizeStatus, string, error) {
	if _, differs := p.kl.allocationManager.UpdatePodFromAllocation(pod); !resizes() || !differs {
		return "", "", nil
	}
	_, err := p.kl.handlePodResourcesResize(pod, &kubecontainer.PodStatus{})
	for _, condition := range p.kl.statusManager.GetPodResizeConditions(pod.UID) {
		if condition.Type == v1.PodResizePending {
			return v1.PodResizeStatus(condition.Reason), condition.Message, err
		}
	}
	return v1.PodResizeStatusInProgress, "", err
}
