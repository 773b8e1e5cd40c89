package scheduler

import (
	"fmt"
	"math/rand/v2"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

// scenario is a node, the pods that are bound to it, and one that arrives.
type scenario struct {
	Node  *v1.Node
	Bound []*v1.Pod
	Pod   *v1.Pod
}

// generator draws from few names and amounts, so that they often meet exactly.
type generator struct{ *rand.Rand }

func newGenerator(index int) generator { return generator{rand.New(rand.NewPCG(*seed, uint64(index)))} }

func (g generator) scenario() scenario {
	c := scenario{Node: g.node(), Bound: draw.UpTo(g, 4, g.boundPod), Pod: g.arrivingPod()}
	for i, pod := range c.Bound {
		pod.Name, pod.UID = fmt.Sprint("bound-", i), types.UID(fmt.Sprint(i))
	}
	return c
}

// resources holds what pods ask for and nodes offer, and how often.
var resources = []struct {
	name          v1.ResourceName
	percent       int
	asks, offered []string
}{
	{v1.ResourceCPU, 70, []string{"0", "0.0001", "250m", "500m", "1", "2"}, []string{"0", "2", "4", "4001m", "32", "32"}},
	{v1.ResourceMemory, 60, []string{"0", "1500m", "1G", "1Gi", "2Gi"}, []string{"2Gi", "4Gi", "8G", "64Gi", "64Gi"}},
	{v1.ResourceEphemeralStorage, 10, []string{"0", "1Gi", "10G"}, []string{"0", "10G", "100Gi"}},
	{"hugepages-2Mi", 10, []string{"0", "2Mi", "64Mi"}, []string{"0", "64Mi", "1Gi"}},
	{"example.com/gpu", 10, []string{"0", "1", "2"}, []string{"0", "1", "4"}},
	{"kubernetes.io/battery", 5, []string{"500m", "1"}, []string{"1", "1500m"}},
	{"attachable-volumes-csi", 3, []string{"1"}, []string{"0", "2"}},
	{"deviceclass.resource.kubernetes.io/nic", 2, []string{"1"}, []string{"1"}},
	{"gpu", 3, []string{"1"}, []string{"0"}},
}

func (g generator) requests() v1.ResourceList {
	list := v1.ResourceList{}
	for _, r := range resources {
		if draw.Chance(g, r.percent) {
			list[r.name] = resource.MustParse(draw.One(g, r.asks...))
		}
	}
	return list
}

func (g generator) node() *v1.Node {
	node := &v1.Node{Spec: v1.NodeSpec{Unschedulable: draw.Chance(g, 10), Taints: draw.Sometimes(g, 40, draw.UpTo(g, 3, g.taint))}}
	node.Name, node.Labels = "node-a", g.labels(3)
	node.Status.NodeInfo = v1.NodeSystemInfo{KubeletVersion: "v1.37.2", OperatingSystem: "linux"}
	node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: resource.MustParse(draw.One(g, "0", "2", "3", "110", "110", "110", "110"))}
	for _, r := range resources {
		if draw.Chance(g, r.percent/2+60) {
			node.Status.Allocatable[r.name] = resource.MustParse(draw.One(g, r.offered...))
		}
	}
	for _, name := range []string{"FromALaterRelease", "RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport", "VolumeBindMountOptions"} {
		if draw.Chance(g, 50) {
			node.Status.DeclaredFeatures = append(node.Status.DeclaredFeatures, name)
		}
	}
	return node
}

func (g generator) labelKey() string { return draw.One(g, "zone", "rack", v1.LabelOSStable) }

func (g generator) value() string { return draw.One(g, "", "linux", "linux", "3", "7") }

func (g generator) labels(most int) map[string]string {
	labels := map[string]string{}
	for range g.IntN(most + 1) {
		labels[g.labelKey()] = g.value()
	}
	return labels
}

func (g generator) taint() v1.Taint {
	return v1.Taint{
		Key: draw.One(g, "team", "team", "sla", v1.TaintNodeUnschedulable), Value: g.value(),
		Effect: draw.One(g, v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute, v1.TaintEffectPreferNoSchedule),
	}
}

func (g generator) toleration() v1.Toleration {
	taint := g.taint()
	return v1.Toleration{
		Key: draw.Sometimes(g, 85, taint.Key), Value: taint.Value, Effect: draw.Sometimes(g, 50, taint.Effect),
		Operator: draw.One(g, "", v1.TolerationOpEqual, v1.TolerationOpExists, v1.TolerationOpLt, v1.TolerationOpGt),
	}
}

func (g generator) term() v1.NodeSelectorTerm {
	expression := func() v1.NodeSelectorRequirement {
		r := v1.NodeSelectorRequirement{Key: g.labelKey(), Operator: draw.One[v1.NodeSelectorOperator](g, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")}
		if r.Operator != v1.NodeSelectorOpExists && r.Operator != v1.NodeSelectorOpDoesNotExist {
			r.Values = append(draw.Sometimes(g, 20, []string{g.value()}), g.value())
		}
		return r
	}
	field := func() v1.NodeSelectorRequirement {
		return v1.NodeSelectorRequirement{
			Key: "metadata.name", Operator: draw.One[v1.NodeSelectorOperator](g, "In", "In", "NotIn"),
			Values: append(draw.Sometimes(g, 5, []string{"node-c"}), draw.One(g, "node-a", "node-b")),
		}
	}
	return v1.NodeSelectorTerm{MatchExpressions: draw.UpTo(g, 2, expression), MatchFields: draw.Sometimes(g, 50, draw.UpTo(g, 2, field))}
}
