package adapter

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

// engine runs the predicate's steps, short of preemption.
type engine struct {
	predicate lifecycle.Predicate
	// own names the checks that the stock handler lacks.
	own     []string
	counter *nodestate.Counter
	devices deviceAdjuster
}

func newEngine(enforceWorkloadCapacity bool, options []lifecycle.Option) *engine {
	if enforceWorkloadCapacity {
		options = append(slices.Clone(options), lifecycle.EnforceWorkloadCapacity())
	}
	predicate := lifecycle.NewPredicate(options...)
	return &engine{predicate: predicate, own: predicate.Departures().Own, counter: nodestate.NewCounter(OwnFacts())}
}

// admission is one pod's way through the engine. It has no side effect but that
// it may fetch the Node.
type admission struct {
	*engine
	attrs   *kubelet.PodAdmitAttributes
	kubelet Collaborators
	stock   stockLog

	// fresh is the Node that was fetched for the pod's affinity, if asked is set.
	fresh *v1.Node
	asked bool
}

func (a *admission) assess(ctx context.Context) assessment {
	cached, err := a.kubelet.GetNode(ctx, true)
	if err != nil {
		a.stock.noNode(err)
		return assessment{refusal: rejection(kubelet.InvalidNodeInfo, "Kubelet cannot get node info.")}
	}
	found := a.judge(ctx, cached)
	switch {
	case !found.objects() && !found.IsUnknown():
	case a.isReadmission():
		found = a.judge(ctx, cached, a.own...)
		found.readmitted = true
	case found.Refusal != nil && found.Refusal.Check == capacityCheck:
		if current := a.currentNode(ctx, cached); current != nil {
			found = a.judge(ctx, current)
		} else {
			found = a.judge(ctx, cached, capacityCheck)
		}
	}
	if found.refusal == nil {
		a.stock.incomparableTaints(a.attrs.Pod, cached)
		if a.fresh != nil {
			a.stock.incomparableTaints(a.attrs.Pod, a.fresh)
		}
	}
	return found
}

func (a *admission) judge(ctx context.Context, node *v1.Node, waived ...string) assessment {
	node, adjustErr := a.devices.adjust(withOwnOS(node), a.attrs, a.kubelet)
	question := lifecycle.Admission{Pod: a.attrs.Pod, State: a.counter.Verbatim(node, a.attrs.OtherPods), Waived: waived}
	if adjustErr == nil {
		question.FetchNode = func() *v1.Node { return a.freshNode(ctx) }
	}
	found := assessmentOf(a.predicate.Assess(question))
	found.state = question.State
	if found.refusal == nil && adjustErr != nil {
		found.refusal = rejection(kubelet.UnexpectedAdmissionError, fmt.Sprintf("Update plugin resources failed due to %v, which is unexpected.", adjustErr))
	}
	return found
}

// freshNode fetches the Node once, however often the pod is judged.
func (a *admission) freshNode(ctx context.Context) *v1.Node {
	if !a.asked {
		a.asked = true
		if node, err := a.kubelet.GetNode(ctx, false); err != nil {
			a.stock.fetchFailed(err)
		} else {
			a.fresh = withOwnOS(node)
		}
	}
	return a.fresh
}

// isReadmission reports whether a refusal would end a pod that the node had
// taken on. A status can show that it would, but lags too far to show otherwise.
func (a *admission) isReadmission() bool {
	return !upstream.IsResize(a.attrs) && (footprint.HasStarted(a.attrs.Pod) || a.kubelet.WasAdmitted(a.attrs.Pod))
}

// currentNode asks the API server, since the scheduler may have seen workload
// capacity before the kubelet's cache did, and a rejection is for good. It
// returns nil where the pod is not to be refused for that capacity.
func (a *admission) currentNode(ctx context.Context, cached *v1.Node) *v1.Node {
	if upstream.IsResize(a.attrs) || isMadeUp(cached) {
		return nil
	}
	current, err := a.kubelet.GetNode(ctx, false)
	if err != nil {
		klog.FromContext(ctx).Error(err, "nodefit cannot fetch the Node, and does not enforce workload capacity", "pod", klog.KObj(a.attrs.Pod))
		return nil
	}
	return current
}
