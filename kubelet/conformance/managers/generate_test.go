//go:build linux

package managers

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/kubelet/conformance/peer"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
	"github.com/nodefit/nodefit/nodestate"
)

const (
	gib        = int64(1) << 30
	smallPages = v1.ResourceName("hugepages-2Mi")
	largePages = v1.ResourceName("hugepages-1Gi")
)

var pageSizes = map[v1.ResourceName]int64{smallPages: 2 << 20, largePages: gib}

// node is a machine with its kubelet's configuration and its plugins.
type node struct {
	machine     nodestate.Machine
	policies    numa.Policies
	pools       []numa.DevicePool
	pages       []v1.ResourceName // the sizes that pods ask for
	alwaysPages bool
}

type generator struct {
	*rand.Rand
	peer *peer.Peer
}

func (g generator) node(numaNodes int) node {
	n := node{machine: g.machine(numaNodes), pages: draw.One(g, nil, []v1.ResourceName{smallPages}, []v1.ResourceName{smallPages, largePages})}
	n.policies = numa.Policies{
		TopologyPolicy:  draw.One(g, "none", "best-effort", "best-effort", "restricted", "restricted", "single-numa-node"),
		TopologyScope:   draw.One(g, "container", "pod"),
		TopologyOptions: map[string]string{"prefer-closest-numa-nodes": strconv.FormatBool(draw.Chance(g, 40))},
		CPUPolicy:       "none",
		MemoryPolicy:    "None",
	}
	if draw.Chance(g, 88) {
		g.staticCPUs(&n)
	}
	if draw.Chance(g, 55) {
		n.policies.MemoryPolicy = "Static"
		n.policies.ReservedMemory = map[int]v1.ResourceList{}
		for range 1 + g.IntN(2) {
			n.policies.ReservedMemory[draw.One(g, n.machine.NUMANodes...).ID] = v1.ResourceList{v1.ResourceMemory: bytes(draw.One(g, gib/4, gib))}
		}
	}
	return n
}

// machine may have sockets within NUMA nodes or the reverse, caches that span NUMA nodes, gaps in its node IDs, a node
// without CPUs and a few CPUs offline.
func (g generator) machine(numaNodes int) nodestate.Machine {
	var m nodestate.Machine
	threads, coresPerNode := draw.One(g, 1, 1, 2, 2, 2, 4), draw.One(g, 2, 3, 4, 4, 6, 8)
	coresPerSocket := coresPerNode * draw.One(g, 1, 1, 2, 4)
	if coresPerNode%2 == 0 && draw.Chance(g, 12) {
		coresPerSocket = coresPerNode / 2
	}
	coresPerCache := draw.One(g, 2, 3, 4, coresPerSocket)
	stride, siblingsAdjacent, interleaved := draw.One(g, 1, 1, 1, 2), draw.Chance(g, 40), draw.Chance(g, 25)
	withCPUs, offline := numaNodes, draw.One(g, 0, 0, 0, 8)
	if numaNodes > 1 && draw.Chance(g, 8) {
		withCPUs--
	}
	for i := range numaNodes {
		m.NUMANodes = append(m.NUMANodes, g.numaNode(i*stride, numaNodes*stride))
	}
	cores := withCPUs * coresPerNode
	for core := range cores {
		position := core
		if interleaved {
			position = core%coresPerNode*withCPUs + core/coresPerNode
		}
		for thread := range threads {
			id := thread*cores + position
			if siblingsAdjacent {
				id = position*threads + thread
			}
			if core < 2 || !draw.Chance(g, offline) {
				m.CPUs = append(m.CPUs, nodestate.CPU{
					ID: id, Core: core % coresPerSocket, Socket: core / coresPerSocket,
					NUMANode: core / coresPerNode * stride, UncoreCache: core / coresPerCache,
				})
			}
		}
	}
	return m
}

func (g generator) numaNode(id, ids int) nodestate.NUMANode {
	n := nodestate.NUMANode{ID: id, HugePages: map[v1.ResourceName]int64{smallPages: draw.One(g, 0, 2*gib, 4*gib, 4*gib), largePages: draw.One(g, 0, 4*gib, 4*gib)}}
	n.Memory = draw.One(g, 8*gib, 16*gib, 16*gib) + n.HugePages[smallPages] + n.HugePages[largePages]
	for range ids {
		n.Distances = append(n.Distances, draw.One(g, 12, 20, 32))
	}
	n.Distances[id] = 10
	return n
}

func (g generator) staticCPUs(n *node) {
	p := &n.policies
	p.CPUPolicy, p.ReservedCPUs, p.ReservedCPUCount = "static", cpuset.New(), 0
	p.CPUOptions = map[string]string{
		"full-pcpus-only":        strconv.FormatBool(draw.Chance(g, 30)),
		"strict-cpu-reservation": strconv.FormatBool(draw.Chance(g, 20)),
		draw.One(g, "distribute-cpus-across-numa", "prefer-align-cpus-by-uncorecache"): strconv.FormatBool(draw.Chance(g, 55)),
	}
	// A release that lacks an option refuses to start even if it is false.
	maps.DeleteFunc(p.CPUOptions, func(name, value string) bool {
		return value == "false" && release.For(g.peer.Version, alphaOptions).CheckOptions(release.CPUManagerOptions, map[string]string{name: value}) != nil
	})
	count := 1 + g.IntN(min(3, len(n.machine.CPUs)-1))
	if draw.Chance(g, 50) {
		p.ReservedCPUCount = count
		return
	}
	for range count {
		p.ReservedCPUs = p.ReservedCPUs.Union(cpuset.New(draw.One(g, n.machine.CPUs...).ID))
	}
}

// pool has devices on one NUMA node each, on none, or a mixture with some on two.
func (g generator) pool(name v1.ResourceName, m nodestate.Machine) numa.DevicePool {
	pool, kind := numa.DevicePool{Resource: name, Plugin: numa.PluginAwaited}, draw.One(g, "one", "one", "one", "none", "mixed")
	for i := range 2 + g.IntN(9) {
		d := nodestate.Device{ID: "d" + strconv.Itoa(i), Unhealthy: draw.Chance(g, 8)}
		if kind != "none" {
			d.NUMANodes = []int{draw.One(g, m.NUMANodes...).ID}
		}
		if kind == "mixed" {
			d.NUMANodes = draw.One(g, d.NUMANodes, d.NUMANodes, nil, ascending(d.NUMANodes[0], draw.One(g, m.NUMANodes...).ID))
		}
		pool.Devices = append(pool.Devices, d)
	}
	return pool
}

func (g generator) pod(name string, n node) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	for i := range draw.One(g, 0, 0, 0, 1, 1, 2, 3) {
		c := v1.Container{Name: fmt.Sprint("init", i), Resources: g.resources(n)}
		if draw.Chance(g, 35) {
			c.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
	}
	for i := range draw.One(g, 1, 1, 1, 2, 3) {
		pod.Spec.Containers = append(pod.Spec.Containers, v1.Container{Name: fmt.Sprint("app", i), Resources: g.resources(n)})
	}
	switch own := &pod.Spec.Containers[0].Resources; {
	case draw.Chance(g, 5):
		delete(own.Limits, v1.ResourceCPU)
	case draw.Chance(g, 2):
		whole := v1.ResourceList{v1.ResourceCPU: resource.MustParse("512"), v1.ResourceMemory: bytes(1024 * gib)}
		pod.Spec.Resources = &v1.ResourceRequirements{Requests: whole, Limits: whole}
	}
	return pod
}

// resources are mostly a fraction of a NUMA node, and sometimes several nodes.
func (g generator) resources(n node) v1.ResourceRequirements {
	cpus, nodes := len(n.machine.CPUs), len(n.machine.NUMANodes)
	milli := 1000 * int64(1+g.IntN(draw.One(g, 2, 2, 4, cpus/nodes+1, cpus/nodes+1, cpus)))
	if n.policies.CPUOptions["full-pcpus-only"] == "true" && draw.Chance(g, 85) {
		milli += milli % 2000
	}
	if draw.Chance(g, 12) {
		milli -= 500
	}
	list := v1.ResourceList{
		v1.ResourceCPU:    *resource.NewMilliQuantity(milli, resource.DecimalSI),
		v1.ResourceMemory: bytes(gib / 2 * int64(1+g.IntN(draw.One(g, 4, 4, 8, 16, 32, 24*nodes)))),
	}
	for _, name := range n.pages {
		if n.alwaysPages || draw.Chance(g, 35) {
			list[name] = bytes(gib * draw.One[int64](g, 0, 1, 1, 1, 2, 5))
		}
	}
	for _, pool := range n.pools {
		if draw.Chance(g, 50) {
			list[pool.Resource] = *resource.NewQuantity(draw.One[int64](g, 0, 1, 1, 1, 1, 2, 2, 3, 4), resource.DecimalSI)
		}
	}
	if draw.Chance(g, 1) {
		list[v1.ResourceMemory] = resource.MustParse("1000500m")
	}
	return v1.ResourceRequirements{Requests: list, Limits: list.DeepCopy()}
}

func bytes(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.BinarySI) }
