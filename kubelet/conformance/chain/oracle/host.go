package oracle

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	kubecontainer "k8s.io/kubernetes/pkg/kubelet/container"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

var recorder = &record.FakeRecorder{}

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
