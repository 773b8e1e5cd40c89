package oracle

import (
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/eviction"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

const version = "v1.34.3"

func (k *kubelet) newAllocationManager() {
	k.allocation = allocation.NewInMemoryManager(containerManager{q: &k.Question}, k.status, func(*v1.Pod) {}, k.activePods, k.podByUID, readySources{})
	k.allocation.SetContainerRuntime(swaplessRuntime{})
}

func (k *kubelet) declaredFeatures() lifecycle.PodAdmitHandlers {
	return nil
}

func (k *kubelet) getNode() (*v1.Node, error) { return k.node(true) }

func (k *kubelet) setAllocated(pod *v1.Pod) error {
	return k.allocation.SetAllocatedResources(pod)
}

func (k *kubelet) addPod(pod *v1.Pod) (ok bool, reason, message string) {
	return k.allocation.AddPod(k.activePods(), pod)
}

func (k *kubelet) retryResize(uid types.UID) {
	k.allocation.PushPendingResize(uid)
	k.allocation.RetryPendingResizes(allocation.TriggerReasonPodResized)
}

func startEviction(manager eviction.Manager, pods eviction.ActivePodsFunc, interval time.Duration) {
	manager.Start(exhaustedHost{}, pods, nil, interval)
}
