package oracle

import (
	cadvisor "github.com/google/cadvisor/info/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

type machineInfo = cadvisor.MachineInfo

func (k *kubelet) newAllocationManager() {
	k.allocation = allocation.NewInMemoryManager(containerManager{q: &k.Question}, k.status, func(*v1.Pod) {}, k.activePods, k.podByUID, readySources{})
	k.allocation.SetContainerRuntime(swaplessRuntime{})
}

func (k *kubelet) lastHandlers() lifecycle.PodAdmitHandlers {
	return nil
}

func (k *kubelet) getNode() (*v1.Node, error) { return k.node(true) }

func (k *kubelet) setAllocated(pod *v1.Pod) error {
	return k.allocation.SetAllocatedResources(pod)
}

func (k *kubelet) retryResize(uid types.UID) {
	k.allocation.PushPendingResize(uid)
	k.allocation.RetryPendingResizes(allocation.TriggerReasonPodResized)
}

func attributesOf(pod *v1.Pod, _ bool) *lifecycle.PodAdmitAttributes {
	return &lifecycle.PodAdmitAttributes{Pod: pod}
}
