//go:build linux

package managers

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/kubelet/conformance/oracle"
	"github.com/nodefit/nodefit/nodestate"
)

// BenchmarkFirstPod admits one pod with CPU, memory and huge page hints to an empty machine. With "agreed" some NUMA
// node suits all three. With "compromise" the CPUs need two nodes and the memory one, which is our slowest path.
func BenchmarkFirstPod(b *testing.B) {
	for _, numaNodes := range []int{2, 8, 16} {
		for _, shape := range []struct{ name, cpus string }{{"agreed", "4"}, {"compromise", "20"}} {
			n, req := benchNode(numaNodes), benchRequest(shape.cpus)
			name := fmt.Sprintf("nodes=%d/hints=%s/by=", numaNodes, shape.name)
			b.Run(name+"nodefit", func(b *testing.B) { benchOurs(b, n, req) })
			if numaNodes <= 8 {
				b.Run(name+"kubelet", func(b *testing.B) { benchUpstream(b, n, req) })
			}
		}
	}
}

func benchOurs(b *testing.B, n node, req numa.Request) {
	ours, err := numa.New(&n.machine, n.policies, numa.Behaviours{})
	must(b, err)
	b.ReportAllocs()
	for b.Loop() {
		if result := ours.Admit(numa.State{}, req); len(result.Placements) != 1 {
			b.Fatalf("not placed: %+v", result)
		}
	}
}

func benchUpstream(b *testing.B, n node, req numa.Request) {
	var stock oracle.Managers
	kubelet := &upstream{t: b, node: n, step: func(step oracle.Step) oracle.Outcome {
		outcome, err := stock.Do(step)
		must(b, err)
		return outcome
	}}
	if failure := kubelet.start(); failure != "" {
		b.Fatal(failure)
	}
	defer kubelet.stop()
	b.ReportAllocs()
	for b.Loop() {
		if result := kubelet.admit(req); !result.Admit {
			b.Fatalf("not admitted: %+v", result)
		}
		b.StopTimer()
		kubelet.remove(req.Pod)
		b.StartTimer()
	}
}

// benchNode has two sockets, and 8 cores of 2 threads on each NUMA node.
func benchNode(numaNodes int) node {
	n := node{policies: numa.Policies{
		TopologyPolicy: "best-effort", TopologyScope: "container", TopologyOptions: map[string]string{"max-allowable-numa-nodes": "16"},
		CPUPolicy: "static", ReservedCPUCount: 2,
		MemoryPolicy: "Static", ReservedMemory: map[int]v1.ResourceList{0: {v1.ResourceMemory: bytes(gib)}},
	}}
	for id := range numaNodes {
		n.machine.NUMANodes = append(n.machine.NUMANodes, nodestate.NUMANode{ID: id, Memory: 64 * gib, HugePages: map[v1.ResourceName]int64{smallPages: 8 * gib}})
		for cpu := id * 16; cpu < (id+1)*16; cpu++ {
			n.machine.CPUs = append(n.machine.CPUs, nodestate.CPU{ID: cpu, Core: cpu / 2, Socket: id * 2 / numaNodes, NUMANode: id, UncoreCache: id})
		}
	}
	return n
}

func benchRequest(cpus string) numa.Request {
	list := v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpus), v1.ResourceMemory: bytes(4 * gib), smallPages: bytes(gib)}
	return numa.Request{QOS: v1.PodQOSGuaranteed, Pod: &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "pod", UID: "pod"},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "app", Resources: v1.ResourceRequirements{Requests: list, Limits: list}}}},
	}}
}
