package chain

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

// running returns the API's view of an admitted pod, perhaps with a resize that
// the kubelet has not accepted.
func (g *generator) running(allocated *v1.Pod, resizing bool) *v1.Pod {
	pod := allocated.DeepCopy()
	if pod.Annotations["kubernetes.io/config.source"] != "api" || !resizing && draw.Chance(g, 10) {
		return pod
	}
	pod.Generation = draw.One[int64](g, 0, 1, 1, 2)
	pod.Status.Phase = draw.One(g, v1.PodRunning, v1.PodRunning, v1.PodPending)
	pod.Status.QOSClass = qos.ComputePodQOS(pod)
	pod.Status.InitContainerStatuses = g.containerStatuses(pod.Spec.InitContainers)
	pod.Status.ContainerStatuses = g.containerStatuses(pod.Spec.Containers)
	if draw.Chance(g, 4) {
		removed := v1.ContainerStatus{Name: "removed", AllocatedResources: g.amounts(80, 0), State: v1.ContainerState{Running: draw.One(g, nil, &v1.ContainerStateRunning{})}}
		statuses := draw.One(g, &pod.Status.ContainerStatuses, &pod.Status.InitContainerStatuses)
		*statuses = append(*statuses, removed)
	}
	if g.on("InPlacePodLevelResourcesVerticalScaling") || draw.Chance(g, 20) {
		total := resourcehelper.PodRequests(pod.DeepCopy(), resourcehelper.PodResourcesOptions{})
		if len(total) > 0 {
			pod.Status.AllocatedResources = total
		}
		pod.Status.Resources = g.actuated(v1.ResourceRequirements{Requests: pod.Status.AllocatedResources})
	}
	if resizing && g.on("InPlacePodVerticalScaling") {
		pod.Generation = 3
		g.resize(pod, false)
		// With no condition, the kubelet has yet to see the resize.
		pod.Status.Conditions = draw.Some(g, 80, v1.PodCondition{Type: v1.PodResizePending, Status: v1.ConditionTrue, Reason: draw.One(g, v1.PodReasonDeferred, v1.PodReasonInfeasible)})
		if within(g.release, "1.31", "1.32") {
			pod.Status.Resize = "Proposed"
			for _, condition := range pod.Status.Conditions {
				pod.Status.Resize = v1.PodResizeStatus(condition.Reason) //nolint:staticcheck // older kubelets set nothing else
			}
			pod.Status.Conditions = nil
		}
	}
	return pod
}

func (g *generator) containerStatuses(containers []v1.Container) (statuses []v1.ContainerStatus) {
	for _, c := range containers {
		status := v1.ContainerStatus{Name: c.Name, AllocatedResources: c.Resources.Requests.DeepCopy(), Resources: g.actuated(c.Resources)}
		// Only a checkpoint can make up for a status that is missing or stale.
		if g.s.Facts.Checkpoints != nil && draw.Chance(g, 15) {
			continue
		}
		if g.s.Facts.Checkpoints != nil && draw.Chance(g, 15) {
			status.AllocatedResources = g.amounts(70, 10)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// actuated returns what the runtime reports, which may lag behind the allocation.
func (g *generator) actuated(allocated v1.ResourceRequirements) *v1.ResourceRequirements {
	actuated := allocated.DeepCopy()
	switch {
	case draw.Chance(g, 15):
		return nil
	case draw.Chance(g, 25):
		actuated.Requests = g.amounts(80, 0)
	}
	return actuated
}

// resizable returns the containers that the kubelet keeps an allocation for, or all.
func (g *generator) resizable(pod *v1.Pod, all bool) (containers []*v1.Container) {
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; all || c.RestartPolicy != nil && within(g.release, "1.33", "1.99") || g.on("InPlacePodVerticalScalingInitContainers") {
			containers = append(containers, c)
		}
	}
	for i := range pod.Spec.Containers {
		containers = append(containers, &pod.Spec.Containers[i])
	}
	return containers
}

// resize changes CPU and memory, which the API server lets nobody add to a
// BestEffort container or remove. With anything, it heeds no gate.
func (g *generator) resize(pod *v1.Pod, anything bool) {
	change := func(r *v1.ResourceRequirements) {
		for _, name := range draw.Some(g, 60, v1.ResourceCPU, v1.ResourceMemory) {
			if old, ok := r.Requests[name]; ok {
				r.Requests[name] = g.quantity(name)
				if draw.Chance(g, 10) {
					r.Requests[name] = list("cpu", "7", "memory", "10000000000.5")[name]
				}
				if limit, ok := r.Limits[name]; ok && limit.Equal(old) {
					r.Limits[name] = r.Requests[name].DeepCopy()
				}
			}
		}
	}
	for _, c := range draw.Some(g, 80, g.resizable(pod, anything)...) {
		change(&c.Resources)
	}
	if pod.Spec.Resources != nil && (anything || g.on("InPlacePodLevelResourcesVerticalScaling")) {
		change(pod.Spec.Resources)
	}
	if anything && len(pod.Spec.Volumes) > 0 && pod.Spec.Volumes[0].EmptyDir != nil && draw.Chance(g, 50) {
		pod.Spec.Volumes[0].EmptyDir.SizeLimit = new(resource.MustParse("128Mi"))
	}
}
