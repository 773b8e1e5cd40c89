package adapter

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// otherHandlers are the checks that the rest of the kubelet's chain performs.
var otherHandlers = []predicates.Check{
	predicates.ResizeFeasibility, predicates.NodePressure, predicates.Sysctls, predicates.ResourceManagers,
	predicates.AppArmor, predicates.PodLevelResources, predicates.DeclaredFeatures, predicates.Shutdown,
}

// engine runs the predicate's steps, short of preemption.
type engine struct {
	facts   nodestate.Facts
	options []lifecycle.Option
	// lenient never rejects for workload capacity; configured may.
	lenient, configured *lifecycle.Pipeline
}

func newEngine(enforceWorkloadCapacity bool, extra []lifecycle.Option) *engine {
	e := &engine{facts: OwnFacts(), options: append([]lifecycle.Option{lifecycle.Without(otherHandlers...)}, extra...)}
	e.lenient = e.pipeline()
	e.configured = e.lenient
	if enforceWorkloadCapacity {
		e.configured = e.pipeline(lifecycle.EnforceWorkloadCapacity())
	}
	return e
}

func (e *engine) pipeline(more ...lifecycle.Option) *lifecycle.Pipeline {
	return lifecycle.New(slices.Concat(e.options, more)...)
}

// assess has no side effect but that it may fetch the Node.
func (e *engine) assess(ctx context.Context, attrs *kubelet.PodAdmitAttributes, c Collaborators) assessment {
	cached, err := c.GetNode(ctx, true)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot get Node info")
		return assessment{refusal: rejection(kubelet.InvalidNodeInfo, "Kubelet cannot get node info.")}
	}
	node, adjustErr := withDevices(withOwnOSLabel(withOwnOS(cached)), attrs, c)
	state := nodestate.Verbatim(node, attrs.OtherPods, e.facts)

	pipeline := e.configured
	if attrs.Operation == kubelet.ResizeOperation || isMadeUp(cached) {
		pipeline = e.lenient
	}
	// The predicate's steps are the same for a resize as for a new pod.
	found := assessmentOf(pipeline.Admit(attrs.Pod, state).Findings)
	if pipeline != e.lenient && found.refusal != nil && found.refusal.Reason == workloadCapacityMissing && !stillLacksCapacity(ctx, attrs.Pod, state, c) {
		found = assessmentOf(e.lenient.Admit(attrs.Pod, state).Findings)
	}
	switch {
	case found.refusal != nil:
	case adjustErr != nil:
		found.refusal = rejection(kubelet.UnexpectedAdmissionError, fmt.Sprintf("Update plugin resources failed due to %v, which is unexpected.", adjustErr))
	case found.failsOnlyAffinity():
		fresh, err := c.GetNode(ctx, false)
		if err != nil {
			klog.FromContext(ctx).Error(err, "Failed to fetch the Node; the cached one stands", "pod", klog.KObj(attrs.Pod))
			return found
		}
		return e.reassess(attrs.Pod, state, fresh)
	}
	return found
}

const workloadCapacityMissing = "WorkloadCapacityMissing"

// stillLacksCapacity asks the API server, since the scheduler may have seen the
// capacity before the kubelet's cache did, and a rejection is for good.
func stillLacksCapacity(ctx context.Context, pod *v1.Pod, state *nodestate.State, c Collaborators) bool {
	fresh, err := c.GetNode(ctx, false)
	if err != nil || isMadeUp(fresh) {
		return false
	}
	outcome, _ := predicates.EnforcedWorkloadCapacity.Evaluate(predicates.Input{Pod: pod, State: state.WithNode(fresh)})
	return outcome == predicates.Rejected
}

// reassess repeats the fit checks on a fresh Node. As in the stock handler, that
// Node has neither its OS label corrected nor its devices added.
func (e *engine) reassess(pod *v1.Pod, state *nodestate.State, fresh *v1.Node) assessment {
	uncorrected := state.WithNode(fresh)
	affinity := predicates.NodeAffinity
	affinity.Run = func(in predicates.Input) []predicates.Finding {
		in.State = uncorrected
		return predicates.NodeAffinity.Run(in)
	}
	state = state.WithNode(withListingOf(state.Node(), withOwnOS(fresh)))
	findings := e.pipeline(lifecycle.With(affinity)).Admit(pod, state).Findings
	return assessmentOf(slices.DeleteFunc(findings, func(f predicates.Finding) bool {
		return f.Severity == predicates.Rejection && !isFitCheck(f.Check)
	}))
}
