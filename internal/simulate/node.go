package simulate

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/scheduler"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// Node is one node as its kubelet and the scheduler each count it. It never changes.
type Node struct {
	Kubelet, Scheduler *nodestate.State
}

// NewNode returns a node with the pods that are bound to it.
func NewNode(node *v1.Node, pods []*v1.Pod, facts nodestate.Facts) Node {
	return Node{nodestate.New(node, pods, facts), scheduler.NewState(node, pods, facts)}
}

// Name returns the Node's name.
func (n Node) Name() string { return n.Kubelet.Node().Name }

// With returns the node with pod counted, whether it fits or not.
func (n Node) With(pod *v1.Pod) Node {
	n = n.Without(pod)
	return Node{n.Kubelet.With(pod), n.Scheduler.With(pod)}
}

// Without returns the node with no pods of the same names as pods.
func (n Node) Without(pods ...*v1.Pod) Node {
	// Names, since a static pod and its mirror differ in UID.
	named := make([]*v1.Pod, len(pods))
	for i, pod := range pods {
		named[i] = &v1.Pod{}
		named[i].Namespace, named[i].Name = pod.Namespace, pod.Name
	}
	return Node{n.Kubelet.Without(named...), n.Scheduler.Without(named...)}
}

// After returns the node as a result leaves it. A pod whose verdict is unknown
// is taken to stay, so that its share never looks free to the next.
func (n Node) After(r *Result) Node {
	d := r.Kubelet
	if d == nil || r.RefusedBy == Scheduler || r.Verdict == lifecycle.Reject && len(d.Preempts) == 0 {
		return n
	}
	n = n.Without(d.Preempts...)
	if r.Verdict == lifecycle.Reject {
		return n
	}
	if holdings := d.Placement().After; holdings != nil {
		n.Kubelet = n.Kubelet.WithHoldings(holdings)
	}
	if d.Resize == lifecycle.Accepted {
		n.Scheduler = n.Scheduler.Without(d.Pod)
	}
	return Node{n.Kubelet.With(d.Pod), n.Scheduler.With(d.Pod)}
}

// load is the mean share of CPU and memory in use, by which the scheduler spreads pods.
func (n Node) load() (sum float64) {
	for _, name := range [...]v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
		allocatable, _ := n.Scheduler.Allocatable(name)
		sum += float64(n.Scheduler.Used(name)) / float64(max(allocatable, 1))
	}
	return sum / 2
}

// judge puts a stored pod to the node's kubelet and, unless left out, to the scheduler.
func (s *Simulator) judge(pod *v1.Pod, node Node) Result {
	r := FromDecision(s.pipeline.Admit(pod, node.Kubelet), node.Kubelet)
	_, nodeUnknown := node.Kubelet.Facts().Unreadable[nodestate.SourceNode]
	if s.options.KubeletOnly || nodeUnknown || footprint.IsStatic(pod) {
		return r
	}
	view := &SchedulerView{Bypassed: pod.Spec.NodeName != "", Objections: scheduler.Filter(pod, node.Scheduler)}
	r.Scheduler = view
	if len(view.Objections) > 0 && !view.Bypassed && r.Verdict != lifecycle.Reject {
		var messages []string
		for _, objection := range view.Objections {
			messages = append(messages, objection.Message)
		}
		r.Verdict, r.RefusedBy, r.Reason, r.Message = lifecycle.Reject, Scheduler, v1.PodReasonUnschedulable, strings.Join(slices.Compact(messages), ", ")
		r.State = node.Kubelet
	}
	r.Findings = append(r.Findings, schedulerFindings(&r, pod, node)...)
	return r
}

func schedulerFindings(r *Result, pod *v1.Pod, node Node) (findings []predicates.Finding) {
	view := r.Scheduler
	severity := predicates.Warning
	if r.RefusedBy == Scheduler {
		severity = predicates.Rejection
	}
	var details []string
	for _, objection := range view.Objections {
		if !kubeletAgrees(r, objection) {
			details = append(details, objection.Detail)
		}
	}
	if len(details) > 0 {
		findings = append(findings, note(SchedulerCheck, severity, "would not place it here: "+strings.Join(details, "; ")))
	}
	if view.Bypassed {
		return findings
	}
	if r.Loops() {
		findings = append(findings, note(SchedulerCheck, predicates.Warning,
			"would place it here, and the kubelet refuses it: a controller will replace it again and again, piling up Failed pods"))
	}
	if slices.ContainsFunc(view.Objections, isShortage) && scheduler.MayPreempt(pod, node.Scheduler.Pods()) {
		findings = append(findings, note(SchedulerCheck, predicates.Info, "may make room by evicting pods of lower priority, which is not judged"))
	}
	if constraints := scheduler.Unjudged(pod); len(constraints) > 0 {
		findings = append(findings, note(SchedulerCheck, predicates.Warning, "not judged: the pod also depends on "+words.List(constraints)))
	}
	return findings
}

func isShortage(objection scheduler.Objection) bool {
	_, ok := objection.Evidence.(predicates.Shortage)
	return ok
}

// kubeletAgrees reports whether the kubelet's findings already say the same.
func kubeletAgrees(r *Result, objection scheduler.Objection) bool {
	return objection.Evidence != nil && slices.ContainsFunc(r.Kubelet.Findings, func(f predicates.Finding) bool {
		return f.Severity == predicates.Rejection && f.Evidence != nil && f.Evidence.String() == objection.Evidence.String()
	})
}
