package footprint

import (
	"math/rand/v2"
	"reflect"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/internal/release"
)

func TestPlainPodsHoldWhatTheFullFormulaSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	amounts := []string{"0", "1", "2", "3", "4", "250m", "333333333n", "64Mi", "1.5Gi", "5000", "1Pi", "1e30", "-1"}
	list := func() v1.ResourceList {
		list := v1.ResourceList{}
		for i, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, "example.com/gpu"} {
			if random.IntN(10) < []int{7, 7, 1}[i] {
				list[name] = resource.MustParse(amounts[random.IntN(1+random.IntN(len(amounts)))])
			}
		}
		return list
	}
	rules, plainPods := RulesOf(release.For("1.37", nil)), 0
	for range 20_000 {
		pod := &v1.Pod{Status: v1.PodStatus{AllocatedResources: list(), Resources: &v1.ResourceRequirements{Requests: list()}}}
		for range 1 + random.IntN(2) {
			pod.Spec.Containers = append(pod.Spec.Containers, v1.Container{Resources: v1.ResourceRequirements{Requests: list()}})
		}
		if random.IntN(4) == 0 {
			pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodResizePending, Reason: v1.PodReasonInfeasible}}
		}
		if got, plain := rules.heldIfPlain(pod); plain {
			if plainPods++; !reflect.DeepEqual(got, rules.heldByStatus(pod)) {
				t.Fatalf("got %+v, want %+v for %v", got, rules.heldByStatus(pod), pod)
			}
		}
	}
	if plainPods < 1000 {
		t.Errorf("only %d pods were plain", plainPods)
	}
}
