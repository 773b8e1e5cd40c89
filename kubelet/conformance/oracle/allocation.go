package oracle

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	kubecontainer "k8s.io/kubernetes/pkg/kubelet/container"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	kubepod "k8s.io/kubernetes/pkg/kubelet/pod"
	"k8s.io/kubernetes/pkg/kubelet/status"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

// allocator runs the chain and keeps the allocations. From 1.34 that is the allocation manager.
type allocator struct {
	allocation allocation.Manager
	status     status.Manager
}

func (k *kubelet) startAllocator(allocated []*v1.Pod, chain lifecycle.PodAdmitHandlers) error {
	k.status = status.NewManager(nil, kubepod.NewBasicPodManager(), nil, nil)
	k.newAllocationManager()
	k.allocation.AddPodAdmitHandlers(append(append(chain, lifecycle.NewPodFeaturesAdmitHandler()), k.lastHandlers()...))

	if _, gated := knownGates()[resizeGate]; gated && !enabled(resizeGate) {
		return nil // such a kubelet's checkpoint discards what it is given
	}
	for _, pod := range allocated {
		if err := k.setAllocated(pod); err != nil {
			return err
		}
	}
	return nil
}

const resizeGate = "InPlacePodVerticalScaling"

func (k *kubelet) add(pod *v1.Pod) (ok bool, reason, message string) {
	answer := call(k.allocation.AddPod, k.activePods(), pod)
	return answer[0].Bool(), answer[1].String(), answer[2].String()
}

func (k *kubelet) resize(pod *v1.Pod) (Answer, error) { //nolint:unparam // that of older releases can fail
	k.retryResize(pod.UID)
	answer := Answer{Verdict: Ignored}
	for _, condition := range k.status.GetPodResizeConditions(pod.UID) {
		if condition.Type == v1.PodResizePending {
			return Answer{Verdict: condition.Reason, Message: condition.Message}, nil
		}
		answer.Verdict = Accepted
	}
	return answer, nil
}

func (k *kubelet) victimPods() []*v1.Pod {
	pods := k.activePods()
	for i, pod := range pods {
		pods[i], _ = k.allocation.UpdatePodFromAllocation(pod)
	}
	return pods
}

// containerManager reports a question's settings.
type containerManager struct {
	cm.ContainerManager
	q *Question
}

func (m containerManager) GetNodeConfig() cm.NodeConfig {
	return cm.NodeConfig{CPUManagerPolicy: m.q.CPUManagerPolicy, MemoryManagerPolicy: m.q.MemoryManagerPolicy, CgroupVersion: m.q.CgroupVersion}
}

func (m containerManager) GetNodeAllocatableAbsolute() v1.ResourceList {
	return v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(m.q.UnreservedMilliCPU, resource.DecimalSI),
		v1.ResourceMemory: *resource.NewQuantity(m.q.UnreservedMemory, resource.BinarySI),
	}
}

// swaplessRuntime stands in for the real runtime manager, which decides on swap
// by reading the host's cgroups.
type swaplessRuntime struct{ kubecontainer.Runtime }

func (swaplessRuntime) GetContainerSwapBehavior(*v1.Pod, *v1.Container) kubetypes.SwapBehavior {
	return kubetypes.NoSwap
}

type readySources struct{}

func (readySources) AddSource(string) {}
func (readySources) AllReady() bool   { return true }
