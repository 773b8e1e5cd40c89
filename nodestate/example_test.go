package nodestate_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/nodestate"
)

func Example() {
	spec := v1.PodSpec{Containers: []v1.Container{{
		Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("250m")}},
	}}}
	running := &v1.Pod{Spec: spec, Status: v1.PodStatus{Phase: v1.PodRunning}}
	finished := &v1.Pod{Spec: spec, Status: v1.PodStatus{Phase: v1.PodSucceeded}}

	state := nodestate.New(&v1.Node{}, []*v1.Pod{running, finished}, nodestate.Facts{})
	fmt.Println(state.Used(v1.ResourcePods), "pod holds", state.Used(v1.ResourceCPU), "millicores")
	// Output: 1 pod holds 250 millicores
}
