package managed

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The range of cgroup CPU shares.
const (
	minShares = 2
	maxShares = 262144
)

func coresOf(workloadType string) v1.ResourceName {
	return v1.ResourceName(workloadType + "." + coresSuffix)
}

// containers returns the regular containers, then the init containers.
func containers(pod *v1.Pod) []*v1.Container {
	var all []*v1.Container
	for _, list := range [][]v1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func has(list v1.ResourceList, name v1.ResourceName) bool {
	_, ok := list[name]
	return ok
}

// convert exchanges the cpu of c, a container of pod, for cores, and records
// the original amounts for the runtime.
func convert(pod *v1.Pod, c *v1.Container, workloadType string) {
	request := c.Resources.Requests[v1.ResourceCPU]
	annotation := fmt.Sprintf(`{"cpushares":%d`, shares(request.MilliValue()))
	if limit := c.Resources.Limits.Cpu(); !limit.IsZero() {
		annotation += fmt.Sprintf(`,"cpulimit":%d`, limit.MilliValue())
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, resourcesPrefix+c.Name, annotation+"}")

	if c.Resources.Limits == nil {
		c.Resources.Limits = v1.ResourceList{}
	}
	for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
		list[coresOf(workloadType)] = *resource.NewQuantity(request.MilliValue(), request.Format)
		delete(list, v1.ResourceCPU)
	}
}

func shares(milliCPU int64) int64 {
	// Capping the input too keeps the product from overflowing.
	return max(minShares, min(min(milliCPU, maxShares)*1024/1000, maxShares))
}

// qosClass is partitioning's own rule. Unlike Kubernetes' it ignores pod-level
// resources and lets a Guaranteed container request zero cpu.
func qosClass(pod *v1.Pod) v1.PodQOSClass {
	guaranteed, bestEffort := true, true
	for _, c := range containers(pod) {
		for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
			request, requested := c.Resources.Requests[name]
			limit := c.Resources.Limits[name]
			followsLimit := !requested || request.Cmp(limit) == 0 || name == v1.ResourceCPU && request.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && followsLimit
			bestEffort = bestEffort && request.IsZero() && limit.IsZero()
		}
	}
	switch {
	case bestEffort:
		return v1.PodQOSBestEffort
	case guaranteed:
		return v1.PodQOSGuaranteed
	default:
		return v1.PodQOSBurstable
	}
}
