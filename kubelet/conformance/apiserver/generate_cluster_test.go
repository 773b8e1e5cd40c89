package apiserver

import (
	"encoding/json"
	"fmt"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

// cluster is all that an API server knows, with its objects as their authors wrote them.
type cluster struct {
	State objects.Set
	// Plugins maps each optional plugin that is enabled to its configuration file, if any.
	Plugins map[string]json.RawMessage
}

func (g generator) cluster() cluster {
	// A cluster's own objects have passed validation.
	valid := generator{Rand: g.Rand}
	c := cluster{Plugins: valid.plugins(), State: objects.Set{
		Nodes:           []*v1.Node{valid.node()},
		Namespaces:      []*v1.Namespace{g.namespace()},
		PriorityClasses: valid.priorityClasses(),
		RuntimeClasses:  []*nodev1.RuntimeClass{valid.runtimeClass()},
	}}
	for i := range draw.Sometimes(g, 40, draw.One(g, 1, 1, 2)) {
		c.State.LimitRanges = append(c.State.LimitRanges, &v1.LimitRange{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("limits-", i), Namespace: draw.One(g, namespace, namespace, namespace, "other")},
			Spec:       v1.LimitRangeSpec{Limits: append(draw.UpTo(g, 1, valid.limitRangeItem), valid.limitRangeItem())},
		})
	}
	return c
}

func toJSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (g generator) plugins() map[string]json.RawMessage {
	plugins := map[string]json.RawMessage{}
	if draw.Chance(g, 50) {
		plugins["ExtendedResourceToleration"] = nil
	}
	if draw.Chance(g, 40) {
		plugins["PodNodeSelector"] = draw.Sometimes(g, 60, fmt.Appendf(nil, `{"podNodeSelectorPluginConfig": {"clusterDefaultNodeSelector": %q, %q: %q}}`,
			labels.Set(g.selector()), namespace, draw.Sometimes(g, 40, labels.Set(g.selector()))))
	}
	if draw.Chance(g, 50) {
		plugins["PodTolerationRestriction"] = draw.Sometimes(g, 60, fmt.Appendf(nil,
			`{"apiVersion": "podtolerationrestriction.admission.k8s.io/v1alpha1", "kind": "Configuration", "default": %s, "whitelist": %s}`,
			toJSON(draw.UpTo(g, 2, g.toleration)), toJSON(draw.Sometimes(g, 30, g.whitelist()))))
	}
	return plugins
}

// whitelist mostly lets the tolerations that every pod is given pass.
func (g generator) whitelist() []v1.Toleration {
	list := draw.UpTo(g, 4, g.toleration)
	for _, key := range []string{v1.TaintNodeNotReady, v1.TaintNodeUnreachable, v1.TaintNodeMemoryPressure, "team"} {
		if draw.Chance(g, 90) {
			list = append(list, v1.Toleration{Key: key, Operator: v1.TolerationOpExists})
		}
	}
	return list
}

func (g generator) namespace() *v1.Namespace {
	ns := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	annotate := func(percent int, key, value string) {
		if draw.Chance(g, percent) {
			metav1.SetMetaDataAnnotation(&ns.ObjectMeta, "scheduler.alpha.kubernetes.io/"+key, value)
		}
	}
	list := func(tolerations []v1.Toleration) string {
		text := string(toJSON(tolerations))
		return usually(g, draw.One(g, text, text, text, "", "[]", "null"), "{")
	}
	annotate(40, "node-selector", usually(g, labels.Set(g.selector()).String(), "zone"))
	annotate(40, "defaultTolerations", list(draw.UpTo(g, 2, g.toleration)))
	annotate(25, "tolerationsWhitelist", list(g.whitelist()))
	return ns
}

func (g generator) limitRangeItem() v1.LimitRangeItem {
	item := v1.LimitRangeItem{
		Type: draw.One(g, v1.LimitTypeContainer, v1.LimitTypeContainer, v1.LimitTypeContainer, v1.LimitTypePod, v1.LimitTypePersistentVolumeClaim),
		Min:  v1.ResourceList{}, Max: v1.ResourceList{}, Default: v1.ResourceList{}, DefaultRequest: v1.ResourceList{}, MaxLimitRequestRatio: v1.ResourceList{},
	}
	for range 2 {
		name := draw.One(g, v1.ResourceCPU, v1.ResourceCPU, v1.ResourceMemory, v1.ResourceMemory, draw.One(g, rareResources...))
		low, high := g.amounts(name)
		set := func(percent int, list v1.ResourceList, amount resource.Quantity) {
			if draw.Chance(g, percent) {
				list[name] = amount
			}
		}
		set(20, item.Min, low)
		set(20, item.Max, high)
		set(40, item.DefaultRequest, low)
		set(30, item.Default, high)
		set(10, item.MaxLimitRequestRatio, resource.MustParse(draw.One(g, "1", "2.5", "10", "1E")))
	}
	return item
}

func (g generator) priorityClasses() []*schedulingv1.PriorityClass {
	class := func(name string, value int32) *schedulingv1.PriorityClass {
		return &schedulingv1.PriorityClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value, GlobalDefault: draw.Chance(g, 20),
			PreemptionPolicy: draw.Sometimes(g, 30, ptr.To(v1.PreemptNever)),
		}
	}
	return []*schedulingv1.PriorityClass{class("high", 1000), class("low", -5)}
}

func (g generator) overhead() v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: resource.MustParse(draw.One(g, "250m", "0.25", "0.0001")), v1.ResourceMemory: resource.MustParse("64Mi")}
}

func (g generator) runtimeClass() *nodev1.RuntimeClass {
	return &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: "sandbox"},
		Overhead:   draw.Sometimes(g, 60, &nodev1.Overhead{PodFixed: draw.Sometimes(g, 90, g.overhead())}),
		Scheduling: draw.Sometimes(g, 60, &nodev1.Scheduling{NodeSelector: g.selector(), Tolerations: draw.UpTo(g, 2, g.toleration)}),
	}
}

func (g generator) node() *v1.Node {
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: g.selector()},
		Spec: v1.NodeSpec{Taints: draw.UpTo(g, 2, func() v1.Taint {
			return v1.Taint{
				Key:    draw.One(g, "team", v1.TaintNodeNotReady, v1.TaintNodeUnschedulable, v1.TaintNodeNetworkUnavailable),
				Value:  draw.One(g, "", "a", "9"),
				Effect: draw.One(g, v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute, v1.TaintEffectPreferNoSchedule),
			}
		})},
		Status: v1.NodeStatus{
			Allocatable:      v1.ResourceList{v1.ResourceCPU: resource.MustParse(draw.One(g, "4", "500")), v1.ResourceMemory: resource.MustParse(draw.One(g, "8Gi", "7Ei"))},
			DeclaredFeatures: draw.Sometimes(g, 70, []string{"InPlacePodLevelResourcesVerticalScaling", "InPlacePodVerticalScalingInitContainers"}),
		},
	}
	if draw.Chance(g, 50) {
		node.Labels[v1.LabelOSStable] = draw.One(g, "linux", "linux", "linux", "windows")
	}
	return node
}
