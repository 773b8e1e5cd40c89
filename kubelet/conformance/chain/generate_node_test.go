package chain

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

const nodeName = "worker"

// scalars has a name of each kind that the fit check tells apart.
var scalars = []v1.ResourceName{
	"example.com/widget", "example.com/widget", "example.com/gadget", "hugepages-2Mi", "hugepages-2Mi", "hugepages-1Gi",
	"attachable-volumes-disk", "kubernetes.io/batteries", "deviceclass.resource.kubernetes.io/gpu", "gpu",
	"requests.example.com/widget", "Example.com/bad name", "management.workload.openshift.io/cores", "pods",
}

func list(namesAndAmounts ...string) v1.ResourceList {
	l := v1.ResourceList{}
	for i := 0; i < len(namesAndAmounts); i += 2 {
		l[v1.ResourceName(namesAndAmounts[i])] = resource.MustParse(namesAndAmounts[i+1])
	}
	return l
}

func (g *generator) node() {
	node := &v1.Node{}
	node.Name = nodeName
	node.Labels = draw.One(g, nil,
		map[string]string{v1.LabelOSStable: "linux", "zone": "a", "rank": "5"},
		map[string]string{v1.LabelOSStable: "linux", "zone": "a", "rank": "high", "blank": ""},
		map[string]string{v1.LabelOSStable: "windows", "zone": "a"},
		map[string]string{"zone": "b", "rank": "9"})
	node.Spec.Taints = draw.Some(g, 5,
		v1.Taint{Key: "dedicated", Value: "db", Effect: v1.TaintEffectNoExecute},
		v1.Taint{Key: "level", Value: "5", Effect: v1.TaintEffectNoExecute},
		v1.Taint{Key: "dedicated", Value: "web", Effect: v1.TaintEffectNoSchedule})

	status := &node.Status
	status.NodeInfo = v1.NodeSystemInfo{KubeletVersion: g.release.Version, OperatingSystem: "linux", KernelVersion: g.release.Kernel}
	status.Features = draw.One(g, nil, &v1.NodeFeatures{}, &v1.NodeFeatures{SupplementalGroupsPolicy: new(false)}, &v1.NodeFeatures{SupplementalGroupsPolicy: new(true)})
	status.DeclaredFeatures = draw.Some(g, 40, "RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport", "VolumeBindMountOptions", "PerPodPIDLimit", "PodCertificateMLDSA")
	status.DeclaredFeatures = append(status.DeclaredFeatures, draw.Some(g, 85,
		"InPlacePodLevelResourcesVerticalScaling", "InPlacePodVerticalScalingInitContainers", "InPlacePodVerticalScalingMemoryBackedVolumes")...)
	pressured := draw.Chance(g, 10)
	for _, kind := range []v1.NodeConditionType{v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure} {
		condition := v1.NodeCondition{Type: kind, Status: draw.One(g, v1.ConditionFalse, v1.ConditionUnknown)}
		if pressured && (draw.Chance(g, 20) || kind == v1.NodeMemoryPressure && draw.Chance(g, 70)) {
			condition.Status = v1.ConditionTrue
		}
		status.Conditions = append(status.Conditions, condition)
	}

	status.Allocatable = list("pods", draw.One(g, "110", "110", "110", "110", "110", "6", "4"),
		"cpu", draw.One(g, "2", "3500m", "6", "8", "16", "64"), "memory", draw.One(g, "3Gi", "7.5Gi", "12G", "32Gi", "1Ti"))
	if draw.Chance(g, 90) {
		status.Allocatable[v1.ResourceEphemeralStorage] = resource.MustParse(draw.One(g, "2Gi", "100G"))
	}
	for _, name := range draw.Some(g, 60, scalars[:len(scalars)-1]...) {
		status.Allocatable[name] = resource.MustParse(draw.One(g, "0", "2", "4", "8", "2500m", "1Ki"))
	}
	g.s.Node, g.s.Facts = node, g.facts()
	g.s.Unreserved = plus(status.Allocatable, list("memory", "100Mi"))
	status.Capacity = plus(g.s.Unreserved, g.s.Facts.Config.KubeReserved, g.s.Facts.Config.SystemReserved)
}

func plus(lists ...v1.ResourceList) v1.ResourceList {
	total := v1.ResourceList{}
	for _, l := range lists {
		for name, q := range l {
			sum := total[name].DeepCopy()
			sum.Add(q)
			total[name] = sum
		}
	}
	return total
}
