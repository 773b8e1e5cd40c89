package podtest

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/apicompat"
)

// MixedNode returns a large node with running pods of many shapes, for benchmarks.
// Of every ten pods, four have an init container, three a sidecar and one a
// generation of 2. Some have ephemeral storage, a device or a host port.
func MixedNode(count int) (*v1.Node, []*v1.Pod) {
	const offered = `{cpu: 512, memory: 2Ti, ephemeral-storage: 10Ti, hugepages-2Mi: 0, example.com/gpu: 128, pods: 2000}`
	node := Node(`{metadata: {resourceVersion: "1"}, status: {capacity: ` + offered + `, allocatable: ` + offered + `}}`)
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = Received(running(mixedPod(i)))
	}
	return node, pods
}

// Newcomer returns a pod of two containers that arrives on a MixedNode.
func Newcomer(cpu string) *v1.Pod {
	pod := mixedPod(5)
	pod.Name, pod.UID = "newcomer", "5b1f0c9e-7a42-4d13-9c55-ffffffffffff"
	pod.Spec.Containers[0] = container("app", cpu, "1Gi")
	return Received(pod)
}

// Received decodes the pod anew, so that it shares no memory with any other.
func Received(pod *v1.Pod) *v1.Pod {
	decoded := &v1.Pod{}
	return must(decoded, decoded.Unmarshal(must(pod.Marshal())))
}

func mixedPod(i int) *v1.Pod {
	pod := &v1.Pod{Status: v1.PodStatus{Phase: v1.PodPending, QOSClass: v1.PodQOSBurstable}}
	pod.Name, pod.Namespace, pod.UID, pod.Generation = fmt.Sprint("web-", i), "shop", types.UID(fmt.Sprintf("5b1f0c9e-7a42-4d13-9c55-%012d", i)), 1
	pod.Labels = map[string]string{"app": "web"}
	pod.Annotations = map[string]string{"kubernetes.io/config.source": "api", "kubernetes.io/config.seen": "2026-01-01T00:00:00Z"}
	app := container("app", fmt.Sprint(100+i%7*50, "m"), fmt.Sprint(128+i%5*64, "Mi"))
	app.Ports = []v1.ContainerPort{{ContainerPort: 8080, Protocol: v1.ProtocolTCP}}
	if i%20 == 0 {
		app.Ports[0].HostPort = int32(9000 + i)
	}
	if i%7 == 3 {
		app.Resources.Requests[v1.ResourceEphemeralStorage] = resource.MustParse("1Gi")
	}
	if i%16 == 2 {
		app.Resources.Requests["example.com/gpu"], app.Resources.Limits["example.com/gpu"] = resource.MustParse("1"), resource.MustParse("1")
	}
	pod.Spec = v1.PodSpec{NodeName: "worker", Priority: new(int32(0)), SecurityContext: &v1.PodSecurityContext{}, Containers: []v1.Container{app}}
	if i%2 == 1 {
		pod.Spec.Containers = append(pod.Spec.Containers, container("metrics", "20m", "32Mi"))
	}
	if i%10 < 4 {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, container("migrate", "500m", "256Mi"))
	}
	if i%10 == 3 || i%10 == 6 || i%10 == 8 {
		sidecar := container("proxy", "50m", "64Mi")
		sidecar.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, sidecar)
	}
	if i%10 == 9 {
		pod.Generation = 2
	}
	return pod
}

func container(name, cpu, memory string) v1.Container {
	return v1.Container{Name: name, Resources: v1.ResourceRequirements{
		Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu), v1.ResourceMemory: resource.MustParse(memory)},
		Limits:   v1.ResourceList{v1.ResourceMemory: resource.MustParse(memory)},
	}}
}

// running adds the status that a 1.37 kubelet writes.
func running(pod *v1.Pod) *v1.Pod {
	status := &pod.Status
	status.Phase, status.ObservedGeneration = v1.PodRunning, pod.Generation
	for _, kind := range []v1.PodConditionType{v1.PodReadyToStartContainers, v1.PodInitialized, v1.PodReady, v1.ContainersReady, v1.PodScheduled} {
		status.Conditions = append(status.Conditions, v1.PodCondition{Type: kind, Status: v1.ConditionTrue})
	}
	statusesOf := func(containers []v1.Container) (statuses []v1.ContainerStatus) {
		for _, c := range containers {
			statuses = append(statuses, v1.ContainerStatus{Name: c.Name, Ready: true, AllocatedResources: c.Resources.Requests, Resources: &c.Resources})
		}
		return statuses
	}
	status.InitContainerStatuses, status.ContainerStatuses = statusesOf(pod.Spec.InitContainers), statusesOf(pod.Spec.Containers)
	total := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	apicompat.PodAllocated.Set(status, total)
	apicompat.PodActuated.Set(status, &v1.ResourceRequirements{Requests: total, Limits: resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})})
	return pod
}
