package adapter

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// otherHandlers are the checks that the rest of the kubelet's chain performs.
var otherHandlers = []predicates.Check{
	predicates.ResizeFeasibility, predicates.NodePressure, predicates.Sysctls, predicates.ResourceManagers,
	predicates.AppArmor, predicates.PodLevelResources, predicates.DeclaredFeatures, predicates.Shutdown,
}

func predicatePipeline(options ...lifecycle.Option) *lifecycle.Pipeline {
	return lifecycle.New(append([]lifecycle.Option{lifecycle.Without(otherHandlers...)}, options...)...)
}

// engine runs the predicate's steps, short of preemption.
type engine struct {
	facts nodestate.Facts
	// departures make the pipeline differ from the stock handler.
	departures []lifecycle.Option
	pipeline   *lifecycle.Pipeline
}

func newEngine(enforceWorkloadCapacity bool, departures []lifecycle.Option) *engine {
	if enforceWorkloadCapacity {
		departures = append(slices.Clone(departures), lifecycle.EnforceWorkloadCapacity())
	}
	return &engine{facts: OwnFacts(), departures: departures, pipeline: predicatePipeline(departures...)}
}

// admission is one pod's way through the engine. It has no side effect but that
// it may fetch the Node.
type admission struct {
	*engine
	attrs   *kubelet.PodAdmitAttributes
	kubelet Collaborators
	stock   stockLog

	// state and adjustErr belong to the Node that was last judged by.
	state     *nodestate.State
	adjustErr error
}

func (a *admission) assess(ctx context.Context) assessment {
	cached, err := a.kubelet.GetNode(ctx, true)
	if err != nil {
		a.stock.noNode(err)
		return assessment{refusal: rejection(kubelet.InvalidNodeInfo, "Kubelet cannot get node info.")}
	}
	found, readmitted := a.judge(cached), false
	switch {
	case !found.objects() && !found.isUnknown():
	case a.isReadmission():
		found, readmitted = found.waiving(isOwnCheck), true
	case isCapacityCheck(found.refusedBy):
		if current := a.currentNode(ctx, cached); current != nil {
			found = a.judge(current)
		} else {
			found = found.waiving(isCapacityCheck)
		}
	}
	found = a.finish(ctx, found)
	found.readmitted = readmitted
	return found
}

// judge runs the checks, which are the same for a resize as for a new pod.
func (a *admission) judge(node *v1.Node) assessment {
	node, a.adjustErr = withDevices(withOwnOSLabel(withOwnOS(node)), a.attrs, a.kubelet)
	a.state = nodestate.Verbatim(node, a.attrs.OtherPods, a.facts)
	return assessmentOf(a.pipeline.Admit(a.attrs.Pod, a.state).Findings)
}

// isReadmission reports whether a refusal would end a pod that the node had
// taken on. A status can show that it would, but lags too far to show otherwise.
func (a *admission) isReadmission() bool {
	return a.attrs.Operation != kubelet.ResizeOperation && (footprint.HasStarted(a.attrs.Pod) || a.kubelet.WasAdmitted(a.attrs.Pod))
}

// currentNode asks the API server, since the scheduler may have seen workload
// capacity before the kubelet's cache did, and a rejection is for good. It
// returns nil where the pod is not to be refused for that capacity.
func (a *admission) currentNode(ctx context.Context, cached *v1.Node) *v1.Node {
	if a.attrs.Operation == kubelet.ResizeOperation || isMadeUp(cached) {
		return nil
	}
	current, err := a.kubelet.GetNode(ctx, false)
	if err != nil {
		klog.FromContext(ctx).Error(err, "nodefit cannot fetch the Node, and does not enforce workload capacity", "pod", klog.KObj(a.attrs.Pod))
		return nil
	}
	return current
}

// finish takes the stock handler's steps that follow its early refusals.
func (a *admission) finish(ctx context.Context, found assessment) assessment {
	if found.refusal != nil {
		return found
	}
	if a.adjustErr != nil {
		found.refusal = rejection(kubelet.UnexpectedAdmissionError, fmt.Sprintf("Update plugin resources failed due to %v, which is unexpected.", a.adjustErr))
		return found
	}
	a.stock.incomparableTaints(a.attrs.Pod, a.state.Node())
	if !found.failsOnlyAffinity() {
		return found
	}
	fresh, err := a.kubelet.GetNode(ctx, false)
	if err != nil {
		a.stock.fetchFailed(err)
		return found
	}
	a.stock.incomparableTaints(a.attrs.Pod, fresh)
	return a.refit(fresh)
}

// refit repeats the fit checks on a fresh Node. As in the stock handler, that
// Node has neither its OS label corrected nor its devices added.
func (a *admission) refit(fresh *v1.Node) assessment {
	uncorrected := a.state.WithNode(fresh)
	affinity := predicates.NodeAffinity
	affinity.Run = func(in predicates.Input) []predicates.Finding {
		in.State = uncorrected
		return predicates.NodeAffinity.Run(in)
	}
	state := a.state.WithNode(withListingOf(a.state.Node(), withOwnOS(fresh)))
	pipeline := predicatePipeline(append(slices.Clone(a.departures), lifecycle.With(affinity))...)
	return assessmentOf(pipeline.Admit(a.attrs.Pod, state).Findings).waiving(func(check string) bool { return !isFitCheck(check) })
}
