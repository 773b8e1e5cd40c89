package simulate

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

// HintForStored is Result.Hint for a pod that has been through the API server
// already, and that only the kubelet has a say on.
func HintForStored(pipeline *lifecycle.Pipeline, pod *v1.Pod, state *nodestate.State) string {
	try := func(pod *v1.Pod) Result { return FromDecision(pipeline.Admit(pod, state), state) }
	return hint(new(try(pod)), try)
}
