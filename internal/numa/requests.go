package numa

import (
	"math"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Containers are numbered in the order of allocation: init containers, then the rest.

func containerCount(pod *v1.Pod) int { return len(pod.Spec.InitContainers) + len(pod.Spec.Containers) }

func containerAt(pod *v1.Pod, i int) *v1.Container {
	if i < len(pod.Spec.InitContainers) {
		return &pod.Spec.InitContainers[i]
	}
	return &pod.Spec.Containers[i-len(pod.Spec.InitContainers)]
}

func isSidecar(c *v1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == v1.ContainerRestartPolicyAlways
}

// handsOn reports whether the container ends before the next starts, so that later ones can reuse what it holds.
func handsOn(pod *v1.Pod, i int) bool {
	return i < len(pod.Spec.InitContainers) && !isSidecar(containerAt(pod, i))
}

func isTransient(pod *v1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c v1.Container) bool { return c.Name == container && !isSidecar(&c) })
}

// peak is the most that the pod's containers need at one time.
func peak(pod *v1.Pod, amount func(container int) int64) int64 {
	var lasting, most int64
	for i := range containerCount(pod) {
		now := lasting + min(amount(i), math.MaxInt64-lasting)
		if !handsOn(pod, i) {
			lasting = now
		}
		most = max(most, now)
	}
	return most
}

// requests returns what the CPU and memory managers take the container to ask for.
func (b Behaviours) requests(pod *v1.Pod, c *v1.Container) v1.ResourceList {
	if b.RequestsFromStatus {
		if status := statusOf(pod.Status.ContainerStatuses, c.Name); status != nil {
			return status.AllocatedResources
		}
		if status := statusOf(pod.Status.InitContainerStatuses, c.Name); status != nil && isSidecar(c) && b.SidecarsFromStatus {
			return status.AllocatedResources
		}
	}
	return c.Resources.Requests
}

func statusOf(statuses []v1.ContainerStatus, name string) *v1.ContainerStatus {
	for i := range statuses {
		if statuses[i].Name == name {
			return &statuses[i]
		}
	}
	return nil
}

// wholeCPUs is the number of exclusive CPUs that the requests earn: none for a fraction.
func wholeCPUs(requests v1.ResourceList) int64 {
	cpu := requests[v1.ResourceCPU]
	if whole := cpu.Value(); whole > 0 && whole*1000 == cpu.MilliValue() {
		return whole
	}
	return 0
}

// memoryBytes fails where the memory manager does: on a quantity that is not held as a plain integer. The API server
// sends 1.5Gi as 1536Mi, which is, but a static pod's quantities arrive as they were written.
func memoryBytes(pod *v1.Pod, quantity resource.Quantity) (int64, bool) {
	size, ok := quantity.AsInt64()
	if source, known := pod.Annotations["kubernetes.io/config.source"]; !ok && (!known || source == "api") {
		if sent, err := resource.ParseQuantity(quantity.String()); err == nil {
			size, ok = sent.AsInt64()
		}
	}
	return size, ok && size >= 0
}

func isMemory(name v1.ResourceName) bool {
	return name == v1.ResourceMemory || strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix)
}

func isExtended(name v1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), v1.ResourceDefaultNamespacePrefix)
}

func hasPodLevelResources(pod *v1.Pod) bool {
	if pod.Spec.Resources == nil {
		return false
	}
	for _, list := range [...]v1.ResourceList{pod.Spec.Resources.Requests, pod.Spec.Resources.Limits} {
		for name := range list {
			if name == v1.ResourceCPU || isMemory(name) {
				return true
			}
		}
	}
	return false
}

func servedByClaim(pod *v1.Pod, container string, name v1.ResourceName) bool {
	if claim := pod.Status.ExtendedResourceClaimStatus; claim != nil {
		for _, mapping := range claim.RequestMappings {
			if mapping.ContainerName == container && mapping.ResourceName == string(name) {
				return true
			}
		}
	}
	return false
}
