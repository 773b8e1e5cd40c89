package scheduler

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

func (g generator) port() v1.ContainerPort {
	return v1.ContainerPort{
		ContainerPort: 80, HostPort: pick[int32](g, 0, 80, 80, 443),
		Protocol: pick(g, "", v1.ProtocolTCP, v1.ProtocolUDP), HostIP: pick(g, "", "0.0.0.0", "::", "192.0.2.1", "192.0.2.2"),
	}
}

func (g generator) container() v1.Container {
	return v1.Container{Resources: v1.ResourceRequirements{Requests: g.requests()}, Ports: sometimes(g, 30, upTo(g, 2, g.port))}
}

// pod has what counts against a node.
func (g generator) pod() *v1.Pod {
	pod := &v1.Pod{Spec: v1.PodSpec{
		Containers:     append(upTo(g, 1, g.container), g.container()),
		InitContainers: sometimes(g, 40, upTo(g, 3, g.container)),
		Overhead:       sometimes(g, 15, g.requests()),
		Resources:      sometimes(g, 15, &v1.ResourceRequirements{Requests: g.requests()}),
	}}
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].Name = fmt.Sprint("app-", i)
	}
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		c.Name, c.RestartPolicy = fmt.Sprint("init-", i), sometimes(g, 50, new(v1.ContainerRestartPolicyAlways))
	}
	if g.chance(10) {
		pod.Status.NodeAllocatableResourceClaimStatuses = []v1.NodeAllocatableResourceClaimStatus{{
			Containers: []string{"app-0"}, Mapping: []v1.NodeAllocatableMappedResources{{Name: v1.ResourceCPU, Quantity: new(g.requests()[v1.ResourceCPU])}},
		}}
	}
	return pod
}

// boundPod may be finished, a mirror, or in the middle of a resize.
func (g generator) boundPod() *v1.Pod {
	pod := g.pod()
	pod.Spec.NodeName = "node-a"
	pod.Annotations = sometimes(g, 10, map[string]string{v1.MirrorPodAnnotationKey: "hash"})
	status := &pod.Status
	status.Phase = pick(g, v1.PodPending, v1.PodRunning, v1.PodRunning, v1.PodRunning, v1.PodSucceeded, v1.PodFailed)
	if g.chance(50) {
		return pod
	}
	status.ContainerStatuses, status.InitContainerStatuses = g.statuses(pod.Spec.Containers), g.statuses(pod.Spec.InitContainers)
	status.AllocatedResources, status.Resources = sometimes(g, 40, g.requests()), sometimes(g, 40, &v1.ResourceRequirements{Requests: g.requests()})
	status.Conditions = sometimes(g, 40, []v1.PodCondition{{
		Type: v1.PodResizePending, Status: v1.ConditionTrue, Reason: pick(g, v1.PodReasonDeferred, v1.PodReasonInfeasible),
	}})
	return pod
}

func (g generator) statuses(containers []v1.Container) (statuses []v1.ContainerStatus) {
	for _, c := range containers {
		if g.chance(85) {
			statuses = append(statuses, v1.ContainerStatus{
				Name: c.Name, AllocatedResources: pick(g, nil, c.Resources.Requests, g.requests()),
				Resources: sometimes(g, 80, &v1.ResourceRequirements{Requests: pick(g, nil, c.Resources.Requests, g.requests())}),
			})
		}
	}
	return statuses
}

func (g generator) arrivingPod() *v1.Pod {
	pod := g.pod()
	pod.Name, pod.UID = "arriving", "arriving"
	spec := &pod.Spec
	spec.NodeName = sometimes(g, 15, pick(g, "node-a", "node-b"))
	spec.Tolerations = upTo(g, 3, g.toleration)
	spec.NodeSelector = sometimes(g, 25, g.labels(2))
	spec.Affinity = sometimes(g, 35, &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: sometimes(g, 90, &v1.NodeSelector{NodeSelectorTerms: upTo(g, 2, g.term)}),
	}})
	spec.HostNetwork, spec.HostUsers = g.chance(20), sometimes(g, 30, new(g.chance(50)))
	c := &spec.Containers[0]
	if len(spec.InitContainers) > 0 && g.chance(50) {
		c = &spec.InitContainers[0]
	}
	c.RestartPolicyRules = sometimes(g, 20, []v1.ContainerRestartRule{{
		Action: pick(g, v1.ContainerRestartRuleActionRestart, v1.ContainerRestartRuleActionRestartAllContainers),
	}})
	c.VolumeMounts = sometimes(g, 20, []v1.VolumeMount{{Name: "data", BindMountOptions: sometimes(g, 50, []string{"noexec"})}})
	return pod
}
