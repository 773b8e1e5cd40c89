package recorder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/kubernetes/pkg/kubelet/cm/devicemanager/checkpoint"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/source/devices"
	"github.com/nodefit/nodefit/nodestate"
)

// Managers is the part of the container manager that tells, from memory, what
// the CPU, memory and device managers have given out.
type Managers interface {
	Pinned(*v1.Pod, *v1.Container) (cpus []int64, memory []*podresources.ContainerMemory)
	GetDevices(podUID, container string) []*podresources.ContainerDevices
	AllocatableDevices() []*podresources.ContainerDevices
}

// holdingsOf asks only about the given pods, which leaves out whatever the
// candidate was allocated before a later step refused it.
func holdingsOf(managers Managers, pods []*v1.Pod) *nodestate.Checkpoints {
	holdings := &nodestate.Checkpoints{Devices: devices.ByResource(managers.AllocatableDevices())}
	for _, pod := range pods {
		for c := range footprint.Containers(&pod.Spec) {
			a := nodestate.Assignment{Pod: pod.UID, Container: c.Name, Devices: devices.ByResource(managers.GetDevices(string(pod.UID), c.Name))}
			cpus, memory := managers.Pinned(pod, c)
			for _, cpu := range cpus {
				a.CPUs = append(a.CPUs, int(cpu))
			}
			slices.Sort(a.CPUs)
			for _, block := range memory {
				a.Memory = append(a.Memory, nodestate.MemoryBlock{
					Resource: v1.ResourceName(block.MemoryType), Bytes: int64(block.Size), NUMANodes: devices.NUMANodes(block.Topology),
				})
			}
			if len(a.CPUs)+len(a.Memory)+len(a.Devices) > 0 {
				holdings.Assignments = append(holdings.Assignments, a)
			}
		}
	}
	return holdings
}

// addEmptyPools adds the device resources that have no healthy device. Only
// the checkpoint names those without a side effect on the device manager.
func addEmptyPools(holdings *nodestate.Checkpoints, path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	saved := checkpoint.New(nil, nil)
	if err := saved.UnmarshalCheckpoint(data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, registered := saved.GetData()
	for resource := range registered {
		if name := v1.ResourceName(resource); holdings.Devices[name] == nil {
			holdings.Devices[name] = []nodestate.Device{}
		}
	}
	return nil
}

// allocationsOf notes that each pod's spec is what it was allocated, as a reader
// would otherwise go by a status that may lag behind.
func allocationsOf(pods []*v1.Pod) map[types.UID]nodestate.Allocation {
	allocations := make(map[types.UID]nodestate.Allocation, len(pods))
	for _, pod := range pods {
		allocation := nodestate.Allocation{Containers: map[string]v1.ResourceRequirements{}, PodLevel: pod.Spec.Resources}
		for c := range footprint.Containers(&pod.Spec) {
			allocation.Containers[c.Name] = c.Resources
		}
		allocations[pod.UID] = allocation
	}
	return allocations
}
