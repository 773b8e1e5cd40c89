package adapter

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/paired"
)

// busyWorld has a node with running pods of two containers, which report their
// resources in their status as a kubelet of this release makes them do.
func busyWorld(pods int) *world {
	w := newWorld()
	w.cached.Status.Allocatable = amounts("cpu=64", "memory=256Gi", "ephemeral-storage=1Ti", "hugepages-2Mi=0", "pods=500")
	w.others = nil
	for i := range pods {
		p := pod(fmt.Sprint("resident-", i), "cpu=100m", "memory=128Mi")
		p.Spec.Containers = append(p.Spec.Containers, v1.Container{Name: "proxy", Resources: v1.ResourceRequirements{Requests: amounts("cpu=50m", "memory=64Mi")}})
		if i%20 == 0 {
			p.Spec.Containers[0].Ports = []v1.ContainerPort{{HostPort: int32(9000 + i), Protocol: v1.ProtocolTCP}}
		}
		p.Status = v1.PodStatus{
			Phase: v1.PodRunning, AllocatedResources: amounts("cpu=150m", "memory=192Mi"),
			Resources: &v1.ResourceRequirements{Requests: amounts("cpu=150m", "memory=192Mi")},
		}
		for _, c := range p.Spec.Containers {
			p.Status.ContainerStatuses = append(p.Status.ContainerStatuses,
				v1.ContainerStatus{Name: c.Name, AllocatedResources: c.Resources.Requests.DeepCopy(), Resources: c.Resources.DeepCopy()})
		}
		w.others = append(w.others, p)
	}
	return w
}

// BenchmarkAdmit times the whole handler beside the stock one, with its metrics and its log line.
func BenchmarkAdmit(b *testing.B) {
	for _, test := range []struct {
		pods  int
		cpu   string
		admit bool
	}{{110, "1", true}, {110, "60", false}, {250, "1", true}} {
		w := busyWorld(test.pods)
		w.pod = pod("new", "cpu="+test.cpu, "memory=1Gi")
		b.Run(fmt.Sprintf("pods=%d/admit=%v", test.pods, test.admit), func(b *testing.B) {
			admit := func(mode Mode) func() {
				h, ctx, attrs := New(w.collaborators(&effects{}), Options{Mode: mode}), quiet(b), w.attrs()
				return func() {
					if result := h.Admit(ctx, attrs); result.Admit != test.admit {
						b.Fatal(result)
					}
				}
			}
			paired.Benchmark(b, admit(Off), admit(Enforce))
		})
	}
}
