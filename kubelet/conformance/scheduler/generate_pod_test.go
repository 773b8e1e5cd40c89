package scheduler

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

func (g generator) port() v1.ContainerPort {
	return v1.ContainerPort{
		ContainerPort: 80, HostPort: draw.One[int32](g, 0, 80, 80, 443),
		Protocol: draw.One(g, "", v1.ProtocolTCP, v1.ProtocolUDP), HostIP: draw.One(g, "", "0.0.0.0", "::", "192.0.2.1", "192.0.2.2"),
	}
}

func (g generator) container() v1.Container {
	return v1.Container{Resources: v1.ResourceRequirements{Requests: g.requests()}, Ports: draw.Sometimes(g, 30, draw.UpTo(g, 2, g.port))}
}

// pod has what counts against a node.
func (g generator) pod() *v1.Pod {
	pod := &v1.Pod{Spec: v1.PodSpec{
		Containers:     append(draw.UpTo(g, 1, g.container), g.container()),
		InitContainers: draw.Sometimes(g, 40, draw.UpTo(g, 3, g.container)),
		Overhead:       draw.Sometimes(g, 15, g.requests()),
		Resources:      draw.Sometimes(g, 15, &v1.ResourceRequirements{Requests: g.requests()}),
	}}
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].Name = fmt.Sprint("app-", i)
	}
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		c.Name, c.RestartPolicy = fmt.Sprint("init-", i), draw.Sometimes(g, 50, new(v1.ContainerRestartPolicyAlways))
	}
	if draw.Chance(g, 10) {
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
	pod.Annotations = draw.Sometimes(g, 10, map[string]string{v1.MirrorPodAnnotationKey: "hash"})
	status := &pod.Status
	status.Phase = draw.One(g, v1.PodPending, v1.PodRunning, v1.PodRunning, v1.PodRunning, v1.PodSucceeded, v1.PodFailed)
	if draw.Chance(g, 50) {
		return pod
	}
	status.ContainerStatuses, status.InitContainerStatuses = g.statuses(pod.Spec.Containers), g.statuses(pod.Spec.InitContainers)
	status.AllocatedResources, status.Resources = draw.Sometimes(g, 40, g.requests()), draw.Sometimes(g, 40, &v1.ResourceRequirements{Requests: g.requests()})
	status.Conditions = draw.Sometimes(g, 40, []v1.PodCondition{{
		Type: v1.PodResizePending, Status: v1.ConditionTrue, Reason: draw.One(g, v1.PodReasonDeferred, v1.PodReasonInfeasible),
	}})
	return pod
}

func (g generator) statuses(containers []v1.Container) (statuses []v1.ContainerStatus) {
	for _, c := range containers {
		if draw.Chance(g, 85) {
			statuses = append(statuses, v1.ContainerStatus{
				Name: c.Name, AllocatedResources: draw.One(g, nil, c.Resources.Requests, g.requests()),
				Resources: draw.Sometimes(g, 80, &v1.ResourceRequirements{Requests: draw.One(g, nil, c.Resources.Requests, g.requests())}),
			})
		}
	}
	return statuses
}

func (g generator) arrivingPod() *v1.Pod {
	pod := g.pod()
	pod.Name, pod.UID = "arriving", "arriving"
	spec := &pod.Spec
	spec.NodeName = draw.Sometimes(g, 15, draw.One(g, "node-a", "node-b"))
	spec.Tolerations = draw.UpTo(g, 3, g.toleration)
	spec.NodeSelector = draw.Sometimes(g, 25, g.labels(2))
	spec.Affinity = draw.Sometimes(g, 35, &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: draw.Sometimes(g, 90, &v1.NodeSelector{NodeSelectorTerms: draw.UpTo(g, 2, g.term)}),
	}})
	spec.HostNetwork, spec.HostUsers = draw.Chance(g, 20), draw.Sometimes(g, 30, new(draw.Chance(g, 50)))
	c := &spec.Containers[0]
	if len(spec.InitContainers) > 0 && draw.Chance(g, 50) {
		c = &spec.InitContainers[0]
	}
	c.RestartPolicyRules = draw.Sometimes(g, 20, []v1.ContainerRestartRule{{
		Action: draw.One(g, v1.ContainerRestartRuleActionRestart, v1.ContainerRestartRuleActionRestartAllContainers),
	}})
	c.VolumeMounts = draw.Sometimes(g, 20, []v1.VolumeMount{{Name: "data", BindMountOptions: draw.Sometimes(g, 50, []string{"noexec"})}})
	return pod
}
