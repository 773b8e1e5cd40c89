package lifecycle_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

func Example() {
	node := &v1.Node{Status: v1.NodeStatus{
		NodeInfo:    v1.NodeSystemInfo{KubeletVersion: "v1.37.2"},
		Allocatable: v1.ResourceList{v1.ResourceCPU: resource.MustParse("4"), v1.ResourcePods: resource.MustParse("110")},
	}}
	pod := &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{{
		Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("6")}},
	}}}}

	decision := lifecycle.New().Admit(pod, nodestate.New(node, nil, nodestate.Facts{}))
	fmt.Println(decision.Verdict, decision.Reason())
	fmt.Println(decision.Refusal.Evidence)
	// Output:
	// reject OutOfcpu
	// asks 6, 4 of 4 free, short by 2
}
