package chain

import (
	"context"
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubeletlifecycle "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/nodefit/nodefit/kubelet/internal/paired"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

func BenchmarkAdmit(b *testing.B) {
	for _, count := range []int{10, 110, 250, 1000} {
		for _, c := range contenders(b, count) {
			b.Run(fmt.Sprintf("pods=%d/%s", count, c.name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if !c.admits() {
						b.Fatal("the pod was not admitted")
					}
				}
			})
		}
	}
}

func BenchmarkAdmitInTurns(b *testing.B) {
	for _, count := range []int{10, 110, 250, 1000} {
		all := contenders(b, count)
		for _, c := range all[1:] {
			b.Run(fmt.Sprintf("pods=%d/%s", count, c.name), func(b *testing.B) {
				paired.Benchmark(b, func() { all[0].admits() }, func() { c.admits() })
			})
		}
	}
}

func TestAllocations(t *testing.T) {
	limits := map[string]float64{"bare": 20, "prepared": 2}
	for _, count := range []int{10, 110, 1000} {
		for _, c := range contenders(t, count)[1:] {
			admitted := false
			if got := testing.AllocsPerRun(10, func() { admitted = c.admits() }); got > limits[c.name] || !admitted {
				t.Errorf("%s, %d pods: admitted = %v with %v allocations, want true with at most %v", c.name, count, admitted, got, limits[c.name])
			}
		}
	}
}

type contender struct {
	name   string
	admits func() bool
}

// contenders judge the same pod beside the same running pods. Upstream runs its
// predicate handler alone, and nodefit its whole chain.
func contenders(t testing.TB, count int) []contender {
	node := &v1.Node{}
	node.Name, node.Labels = nodeName, map[string]string{v1.LabelOSStable: "linux", v1.LabelHostname: nodeName}
	node.Status.NodeInfo = v1.NodeSystemInfo{KubeletVersion: "v1.37.2", OperatingSystem: "linux"}
	node.Status.Allocatable = list("pods", "2000", "cpu", "512", "memory", "2Ti", "ephemeral-storage", "1Ti")
	var pods []*v1.Pod
	for i := range count {
		pods = append(pods, received(t, withStatus(webPod(fmt.Sprint("web-", i)))))
	}
	pod := received(t, webPod("newcomer"))

	handler := kubeletlifecycle.NewPredicateAdmitHandler(
		func(context.Context, bool) (*v1.Node, error) { return node, nil }, kubeletlifecycle.NewAdmissionFailureHandlerStub(),
		func(*framework.NodeInfo, *kubeletlifecycle.PodAdmitAttributes) error { return nil })
	pipeline, prepared := lifecycle.New(), nodestate.New(node, pods, nodestate.Facts{})
	return []contender{
		{"upstream", func() bool {
			return handler.Admit(context.Background(), &kubeletlifecycle.PodAdmitAttributes{Pod: pod, OtherPods: pods, Operation: kubeletlifecycle.AddOperation}).Admit
		}},
		{"bare", func() bool {
			return pipeline.Admit(pod, nodestate.New(node, pods, nodestate.Facts{})).Verdict == lifecycle.Admit
		}},
		{"prepared", func() bool { return pipeline.Admit(pod, prepared).Verdict == lifecycle.Admit }},
	}
}

// received decodes the pod anew, so that it shares no memory with any other.
func received(t testing.TB, pod *v1.Pod) *v1.Pod {
	data, err := pod.Marshal()
	must(t, err)
	decoded := &v1.Pod{}
	must(t, decoded.Unmarshal(data))
	return decoded
}

func webPod(name string) *v1.Pod {
	pod := &v1.Pod{Status: v1.PodStatus{Phase: v1.PodPending, QOSClass: v1.PodQOSBurstable}}
	pod.Name, pod.Namespace, pod.UID, pod.Generation = name, "shop", types.UID(fmt.Sprintf("5b1f0c9e-7a42-4d13-9c55-%012s", name)), 1
	pod.Labels = map[string]string{"app": "web"}
	pod.Annotations = map[string]string{"kubernetes.io/config.source": "api", "kubernetes.io/config.seen": "2026-01-01T00:00:00Z"}
	pod.Spec = v1.PodSpec{NodeName: nodeName, Priority: new(int32(0)), SecurityContext: &v1.PodSecurityContext{}, Containers: []v1.Container{
		{Name: "app", Ports: []v1.ContainerPort{{ContainerPort: 8080, Protocol: v1.ProtocolTCP}},
			Resources: v1.ResourceRequirements{Requests: list("cpu", "250m", "memory", "256Mi"), Limits: list("cpu", "1", "memory", "512Mi")}},
		{Name: "proxy", Resources: v1.ResourceRequirements{Requests: list("cpu", "50m", "memory", "64Mi"), Limits: list("cpu", "200m", "memory", "128Mi")}},
	}}
	return pod
}

// withStatus adds the status that a 1.37 kubelet writes for a running webPod.
func withStatus(pod *v1.Pod) *v1.Pod {
	status := &pod.Status
	status.Phase, status.ObservedGeneration = v1.PodRunning, 1
	for _, kind := range []v1.PodConditionType{v1.PodReadyToStartContainers, v1.PodInitialized, v1.PodReady, v1.ContainersReady, v1.PodScheduled} {
		status.Conditions = append(status.Conditions, v1.PodCondition{Type: kind, Status: v1.ConditionTrue})
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, v1.ContainerStatus{
			Name: c.Name, Ready: true, State: v1.ContainerState{Running: &v1.ContainerStateRunning{}},
			AllocatedResources: c.Resources.Requests, Resources: &c.Resources,
		})
	}
	status.AllocatedResources = list("cpu", "300m", "memory", "320Mi")
	status.Resources = &v1.ResourceRequirements{Requests: status.AllocatedResources, Limits: list("cpu", "1200m", "memory", "640Mi")}
	return pod
}
