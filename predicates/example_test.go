package predicates_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

func Example() {
	node := &v1.Node{Spec: v1.NodeSpec{Taints: []v1.Taint{{Key: "draining", Effect: v1.TaintEffectNoExecute}}}}

	outcome, findings := predicates.Taints.Evaluate(predicates.Input{Pod: &v1.Pod{}, State: nodestate.New(node, nil, nodestate.Facts{})})
	fmt.Println(outcome, findings)
	// Output: rejected [Taints: draining:NoExecute is not tolerated]
}
