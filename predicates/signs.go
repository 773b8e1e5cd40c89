package predicates

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

// sign looks on a node for what a kubelet with the default settings would not
// have done. It returns that in words, or "".
type sign func(*nodestate.State) string

func anyOf(signs ...sign) sign {
	return func(state *nodestate.State) string {
		for _, s := range signs {
			if shown := s(state); shown != "" {
				return shown
			}
		}
		return ""
	}
}

// refused is a past refusal with the reason, and with phrase in its message.
func refused(reason, phrase string) sign {
	return func(state *nodestate.State) string {
		for _, r := range state.Refusals() {
			if r.Reason == reason && strings.Contains(r.Message, phrase) {
				return "this kubelet refused " + r.Pod + " with " + reason
			}
		}
		return ""
	}
}

// runs is a running pod of which has is true. what names its trait.
func runs(what string, has func(*v1.Pod) bool) sign {
	return func(state *nodestate.State) string {
		pods := state.Started()
		if i := slices.IndexFunc(pods, has); i >= 0 {
			return footprint.Name(pods[i]) + " runs here with " + what
		}
		return ""
	}
}

// checkpointed is a checkpoint file that was written under a static policy.
func checkpointed(file string, isStatic func(*nodestate.Checkpoints) bool) sign {
	return func(state *nodestate.State) string {
		if recorded := state.Facts().Checkpoints; recorded != nil && isStatic(recorded) {
			return file + " shows a static policy"
		}
		return ""
	}
}

// labelled is a label of the Node with the value "true".
func labelled(key string) sign {
	return func(state *nodestate.State) string {
		if state.Node().Labels[key] == "true" {
			return "the Node has the label " + key + "=true"
		}
		return ""
	}
}

var (
	// The topology manager refuses only what some manager gave it hints for, and
	// its message does not say which.
	topologyPolicySigns = refused(numa.ReasonTopologyAffinity, "")

	staticCPUSigns = anyOf(
		checkpointed("cpu_manager_state", func(c *nodestate.Checkpoints) bool { return c.CPUManagerPolicy == managers.StaticCPUPolicy }),
		refused(ReasonSMTAlignmentError, ""),
		refused(numa.ReasonUnexpected, "not enough cpus available"),
		refused(numa.ReasonUnexpected, "failed to allocate cpus"),
		refused(ReasonOutOfCPU, "not enough cpus available"),
		refused(v1.PodReasonInfeasible, "CPU Manager "),
		refused(v1.PodReasonInfeasible, "CPU allocation mode"),
		// KubeVirt sets these from the kubelet's checkpoint.
		labelled("cpumanager"), labelled("kubevirt.io/cpumanager"),
		topologyPolicySigns,
	)
	staticMemorySigns = anyOf(
		checkpointed("memory_manager_state", func(c *nodestate.Checkpoints) bool { return c.MemoryManagerPolicy == managers.StaticMemoryPolicy }),
		refused(numa.ReasonUnexpected, "[memorymanager]"),
		refused(ReasonOutOfMemory, "[memorymanager]"),
		refused(v1.PodReasonInfeasible, "Memory Manager "),
		refused(v1.PodReasonInfeasible, "memory allocation mode"),
		topologyPolicySigns,
	)
	swapSigns = refused(v1.PodReasonInfeasible, "containers with swap")
)

// pluginSigns show that a device plugin serves the resource.
func pluginSigns(name v1.ResourceName) sign { return refused(numa.ReasonUnexpected, string(name)) }
