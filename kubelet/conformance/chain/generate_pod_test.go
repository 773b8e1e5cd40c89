package chain

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
	"github.com/nodefit/nodefit/predicates"
)

// pod returns a Pending pod, with all that counts against other pods.
func (g *generator) pod(name string) *v1.Pod {
	pod := &v1.Pod{Status: v1.PodStatus{Phase: v1.PodPending}}
	pod.Name, pod.Namespace, pod.UID, pod.Generation = name, "default", types.UID("uid-"+name), 1
	pod.Annotations = map[string]string{"kubernetes.io/config.source": draw.One(g, "api", "api", "api", "api", "api", "api", "api", "api", "file", "http")}
	spec := &pod.Spec
	spec.NodeName = nodeName
	spec.Priority = draw.One(g, nil, new(int32(0)), new(int32(0)), new(int32(0)), new(int32(1_999_999_999)), new(int32(2_000_000_000)), new(int32(2_000_001_000)))

	class := draw.One(g, v1.PodQOSBestEffort, v1.PodQOSBurstable, v1.PodQOSBurstable, v1.PodQOSGuaranteed)
	for i := range draw.One(g, 0, 0, 0, 1, 2, 3) {
		c := g.container(fmt.Sprint("init-", i), class)
		c.RestartPolicy = draw.One(g, nil, new(v1.ContainerRestartPolicyAlways))
		spec.InitContainers = append(spec.InitContainers, c)
	}
	for i := range draw.One(g, 1, 1, 2, 3) {
		spec.Containers = append(spec.Containers, g.container(fmt.Sprint("app-", i), class))
	}
	if draw.Chance(g, 20) {
		spec.Resources = new(g.requirements(draw.One(g, class, v1.PodQOSGuaranteed), 25))
	}
	if draw.Chance(g, 20) {
		spec.Overhead = g.amounts(80, 15)
	}
	if draw.Chance(g, 10) {
		spec.Volumes = []v1.Volume{{Name: "scratch", VolumeSource: v1.VolumeSource{
			EmptyDir: &v1.EmptyDirVolumeSource{Medium: draw.One(g, v1.StorageMediumMemory, v1.StorageMediumMemory, ""), SizeLimit: new(resource.MustParse("64Mi"))},
		}}}
	}
	g.claims(pod)
	return pod
}

func (g *generator) container(name string, class v1.PodQOSClass) v1.Container {
	c := v1.Container{Name: name, Resources: g.requirements(class, 15)}
	for draw.Chance(g, 12) {
		c.Ports = append(c.Ports, v1.ContainerPort{
			ContainerPort: 80, HostPort: draw.One[int32](g, 0, 80, 80, 443),
			Protocol: draw.One(g, "", v1.ProtocolTCP, v1.ProtocolUDP), HostIP: draw.One(g, "", "", "0.0.0.0", "::", "127.0.0.1", "127.0.0.2"),
		})
	}
	return c
}

func (g *generator) requirements(class v1.PodQOSClass, scalarPercent int) v1.ResourceRequirements {
	switch class {
	case v1.PodQOSBestEffort:
		return v1.ResourceRequirements{Requests: g.amounts(0, scalarPercent)}
	case v1.PodQOSGuaranteed:
		amounts := g.amounts(100, scalarPercent)
		return v1.ResourceRequirements{Requests: amounts, Limits: amounts.DeepCopy()}
	}
	return v1.ResourceRequirements{Requests: g.amounts(80, scalarPercent), Limits: g.amounts(30, 0)}
}

// amounts returns nil rather than an empty list, as the API server does.
func (g *generator) amounts(standardPercent, scalarPercent int) v1.ResourceList {
	names := append(draw.Some(g, standardPercent, v1.ResourceCPU, v1.ResourceMemory), draw.Some(g, scalarPercent, v1.ResourceEphemeralStorage)...)
	for draw.Chance(g, scalarPercent*3/2) {
		names = append(names, draw.One(g, scalars...))
	}
	if len(names) == 0 {
		return nil
	}
	amounts := v1.ResourceList{}
	for _, name := range names {
		amounts[name] = g.quantity(name)
	}
	return amounts
}

func (g *generator) quantity(name v1.ResourceName) resource.Quantity {
	switch name {
	case v1.ResourceCPU:
		return resource.MustParse(draw.One(g, "0", "1m", "100m", "100m", "250m", "0.5", "500m", "1", "1", "2", "1500u", "333333333n", "0.1000000000000000000001", "25e-2"))
	case v1.ResourceMemory, v1.ResourceEphemeralStorage:
		return resource.MustParse(draw.One(g, "0", "1", "64Mi", "128Mi", "128Mi", "512Mi", "1Gi", "1G", "1.5Gi", "0.1Gi", "1500m", "12e7", "100000000.000000001", "2147483648"))
	}
	return resource.MustParse(draw.One(g, "0", "1", "1", "1", "2", "3", "500m"))
}

// claims adds what the scheduler writes for DRA.
func (g *generator) claims(pod *v1.Pod) {
	if draw.Chance(g, 20) {
		status := &v1.PodExtendedResourceClaimStatus{ResourceClaimName: "extended"}
		for _, container := range draw.Some(g, 70, "init-0", "app-0", "app-1") {
			for _, name := range draw.Some(g, 50, scalars...) {
				status.RequestMappings = append(status.RequestMappings, v1.ContainerExtendedResourceRequest{ContainerName: container, ResourceName: string(name)})
			}
		}
		pod.Status.ExtendedResourceClaimStatus = status
	}
	for draw.Chance(g, 8) {
		mapped, extra := draw.One(g, v1.ResourceCPU, v1.ResourceMemory, "hugepages-2Mi"), draw.One(g, v1.ResourceCPU, v1.ResourceMemory)
		pod.Status.NodeAllocatableResourceClaimStatuses = append(pod.Status.NodeAllocatableResourceClaimStatuses, v1.NodeAllocatableResourceClaimStatus{
			ResourceClaimName: "cores", Containers: draw.Some(g, 60, "app-0", "app-1"),
			Mapping:  draw.Some(g, 70, v1.NodeAllocatableMappedResources{Name: mapped, Quantity: new(g.quantity(mapped))}),
			Overhead: draw.Some(g, 50, v1.NodeAllocatableOverheadResources{Name: extra, PerPod: draw.One(g, nil, new(g.quantity(extra))), PerContainer: draw.One(g, nil, new(g.quantity(extra)))}),
		})
		if within(g.release, "1.36", "1.36") && g.on("DRANodeAllocatableResources") {
			g.s.MayBeOpen = append(g.s.MayBeOpen, predicates.Resources.Name())
		}
	}
}
