package apiserver

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/daemon"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
)

func TestDaemonSet(t *testing.T) {
	wanted := 0
	underEachGateSet(t, *cases, func(t *testing.T, profile release.Profile, indexes []int) {
		for _, i := range indexes {
			g := newGenerator(i)
			node := g.node()
			set := &appsv1.DaemonSet{
				ObjectMeta: metav1.ObjectMeta{Name: "agent"},
				Spec:       appsv1.DaemonSetSpec{Template: v1.PodTemplateSpec{Spec: g.pod().Spec}},
			}
			workload, err := prepare.NewWorkload(set, namespace)
			must(t, err)

			want, _ := daemon.NodeShouldRunDaemonPod(klog.Logger{}, node, set)
			if got := workload.Wants(node, profile); got != want {
				t.Fatalf("case %d: Wants = %v, upstream %v\nnode: %s\nset: %s", i, got, want, toJSON(node), toJSON(set))
			}
			if want {
				wanted++
			}

			spec := daemonutil.CreatePodTemplate(set.Spec.Template, nil, "").Spec
			spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(spec.Affinity, nodeName)
			if got := workload.DaemonPod(nodeName).Spec; !equality.Semantic.DeepEqual(spec, got) {
				t.Fatalf("case %d (-upstream +ours):\n%s", i, cmp.Diff(spec, got))
			}
		}
	})
	if wanted*5 < *cases || wanted*5 > *cases*4 {
		t.Errorf("%d of %d cases want a pod, which leaves one answer hardly tried", wanted, *cases)
	}
}
