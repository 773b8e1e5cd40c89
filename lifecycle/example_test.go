package lifecycle_test

import (
	"encoding/json"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

func fourCPUs() *v1.Node {
	return &v1.Node{Status: v1.NodeStatus{
		NodeInfo:    v1.NodeSystemInfo{KubeletVersion: "v1.37.2"},
		Allocatable: v1.ResourceList{v1.ResourceCPU: resource.MustParse("4"), v1.ResourcePods: resource.MustParse("110")},
	}}
}

func asking(name, cpu string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: v1.PodSpec{Containers: []v1.Container{{
		Name: "app", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu)}},
	}}}}
}

func Example() {
	decision := lifecycle.New().Admit(asking("api", "6"), nodestate.New(fourCPUs(), nil, nodestate.Facts{}))
	fmt.Println(decision.Verdict, decision.Reason())
	fmt.Println(decision.Refusal.Evidence)
	// Output:
	// reject OutOfcpu
	// asks 6, 4 of 4 free, short by 2
}

// The type of a finding's evidence has its details.
func Example_evidence() {
	state := nodestate.New(fourCPUs(), []*v1.Pod{asking("db", "3"), asking("cache", "500m")}, nodestate.Facts{})
	for _, finding := range lifecycle.New().Admit(asking("api", "1"), state).Findings {
		if shortage, ok := finding.Evidence.(predicates.Shortage); ok {
			fmt.Println(shortage.Resource, "is short by", shortage.Missing())
			for _, holder := range shortage.Holders() {
				fmt.Println(holder.Pod.Name, "holds", holder.Amount)
			}
		}
	}
	// Output:
	// cpu is short by 500
	// db holds 3000
	// cache holds 500
}

// Without Facts, a check that reads the kubelet's configuration assumes its default and says so.
func Example_facts() {
	pod := asking("api", "1")
	pod.Spec.SecurityContext = &v1.PodSecurityContext{Sysctls: []v1.Sysctl{{Name: "net.core.somaxconn", Value: "1024"}}}

	assumed := lifecycle.New().Admit(pod, nodestate.New(fourCPUs(), nil, nodestate.Facts{}))
	fmt.Println(assumed.Reason() == predicates.ReasonSysctlForbidden, assumed.Findings[1].Code())

	facts := nodestate.Facts{Config: &nodestate.Config{AllowedUnsafeSysctls: []string{"net.core.*"}}}
	fmt.Println(lifecycle.New().Admit(pod, nodestate.New(fourCPUs(), nil, facts)).Verdict)
	// Output:
	// true default-config
	// admit
}

func ExampleWith() {
	needsOwner := predicates.Check{Name: "Owner", Run: func(in predicates.Input) []predicates.Finding {
		if in.Pod.Labels["team"] != "" {
			return nil
		}
		evidence := predicates.Note{Field: "metadata.labels", Text: "the pod has no label team"}
		return []predicates.Finding{predicates.Reject("NoOwner", "This node runs only pods of a team", evidence)}
	}}
	fmt.Println(lifecycle.New(lifecycle.With(needsOwner)).Admit(asking("api", "1"), nodestate.New(fourCPUs(), nil, nodestate.Facts{})))
	// Output:
	// reject shop/api: NoOwner: This node runs only pods of a team
	//   reject Owner: the pod has no label team
}

// Each pod that is admitted counts against the next.
func ExampleDecision_Apply() {
	pipeline, state := lifecycle.New(), nodestate.New(fourCPUs(), nil, nodestate.Facts{})
	for _, name := range []string{"a", "b", "c"} {
		decision := pipeline.Admit(asking(name, "1500m"), state)
		state = decision.Apply(state)
		fmt.Println(name, decision.Verdict, state.Used(v1.ResourceCPU))
	}
	// Output:
	// a admit 1500
	// b admit 3000
	// c reject 3000
}

func ExampleDecision_MarshalJSON() {
	data, err := json.Marshal(lifecycle.New().Admit(asking("api", "6"), nodestate.New(fourCPUs(), nil, nodestate.Facts{})))
	if err != nil {
		panic(err)
	}
	var decision lifecycle.Decision
	if err := json.Unmarshal(data, &decision); err != nil {
		panic(err)
	}
	fmt.Println(decision.Message())
	// Output: Node didn't have enough resource: cpu, requested: 6000, used: 0, capacity: 4000
}
