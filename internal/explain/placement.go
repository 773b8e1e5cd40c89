package explain

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/scheduler"
	"github.com/nodefit/nodefit/internal/words"
)

func (q *inquiry) scheduled() bool { return q.history.latestEvent(q.incident, eventScheduled) != nil }

// placement asks how the pod came to be on a node that refused it.
func (q *inquiry) placement() {
	switch owner, _ := q.history.workload(q.pod.namespace, q.owner); {
	case q.static:
		q.say(Proved, "", "it is a static pod, which no scheduler places")
		return
	case q.scheduled():
		if name := customScheduler(q.object); name != "" {
			q.say(Proved, "", "the scheduler %s placed it, and may count and filter otherwise than the default one", name)
		}
	case owner.node != "" && owner.node == q.node:
		certainty := Proved
		if q.guessedOwner {
			certainty = Likely
		}
		q.say(certainty, q.causeIfSchedulerKnows(), "no scheduler placed it: the template of %s sets nodeName", q.owner)
	case q.ran != "" || q.object == nil:
	case q.history.latestEvent(q.incident, q.refusal.Reason) != nil:
		q.unscheduled = true
		q.say(Likely, q.causeIfSchedulerKnows(), "no scheduler placed it, so it came with spec.nodeName: its Events have the refusal, but no Scheduled")
	case q.finding(q.now) != nil && q.causeIfSchedulerKnows() != "" && !q.usesScheduler() && !q.explained():
		q.say(Unknown, "", "whether a scheduler placed it or it came with spec.nodeName: the input has none of its Events")
	}
	if name := customScheduler(q.object); name != "" && !q.scheduled() {
		q.say(Proved, "", "its schedulerName is %s, which may count and filter otherwise than the default scheduler", name)
	}
	q.tolerations()
}

// usesScheduler reports whether the input shows that the owner's pods go through a scheduler.
func (q *inquiry) usesScheduler() bool {
	if owner, known := q.history.workload(q.pod.namespace, q.owner); known {
		return owner.node == ""
	}
	return q.scheduled() || strings.HasPrefix(q.owner, "DaemonSet/")
}

// explained reports whether a statement already says why a scheduler would have placed the pod.
func (q *inquiry) explained() bool {
	cause, _ := conclude(q.statements)
	return cause.rank() <= NodeChanged.rank() || cause == NotEstablished
}

// causeIfSchedulerKnows blames a bypass only where the scheduler would have helped.
func (q *inquiry) causeIfSchedulerKnows() Cause {
	switch q.refusal.Kind {
	case KindShortage, KindAffinity, KindHostPort, KindTaint, KindPressure, KindTooFewDevices, KindPreemptionFailed:
		if q.ran == "" {
			return BoundToRefuse
		}
	}
	return ""
}

// guardTaints keep the scheduler away from a node in each condition.
var guardTaints = map[string]string{
	string(v1.NodeMemoryPressure): v1.TaintNodeMemoryPressure,
	string(v1.NodeDiskPressure):   v1.TaintNodeDiskPressure,
	string(v1.NodePIDPressure):    v1.TaintNodePIDPressure,
}

// tolerations looks for those that get a pod past the scheduler, but not the kubelet.
func (q *inquiry) tolerations() {
	var keys []string
	for _, condition := range q.refusal.Figures.Conditions {
		keys = append(keys, guardTaints[condition])
	}
	if q.refusal.Kind == KindShutdown {
		keys = append(keys, v1.TaintNodeNotReady)
	}
	if len(keys) == 0 || q.object == nil || q.ran != "" {
		return
	}
	for _, key := range keys {
		if !footprint.Tolerates(q.object.Spec.Tolerations, &v1.Taint{Key: key, Effect: v1.TaintEffectNoSchedule}, release.Profile{}) {
			return
		}
	}
	which := "its toleration"
	for _, t := range q.object.Spec.Tolerations {
		if t.Key == "" && t.Operator == v1.TolerationOpExists && agree(t.Effect, v1.TaintEffectNoSchedule) {
			which = "its catch-all toleration"
		}
	}
	certainty, doubt := Proved, ""
	if !q.pressedBeforeCreation() {
		certainty, doubt = Likely, ", though the node's trouble may have begun only after the pod was bound"
	}
	q.say(certainty, BoundToRefuse, "%s gets it past the taint %s, which keeps the scheduler away; the kubelet refuses it all the same%s", which, words.List(keys), doubt)
}

// pressedBeforeCreation reports whether the Node has had a condition that the
// refusal names since before the pod existed.
func (q *inquiry) pressedBeforeCreation() bool {
	node := q.history.inv.Node(q.node)
	if q.record != nil {
		node = q.record.State.Node()
	}
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c v1.NodeCondition) bool {
		return c.Status == v1.ConditionTrue && slices.Contains(q.refusal.Figures.Conditions, string(c.Type)) &&
			!c.LastTransitionTime.IsZero() && q.object.CreationTimestamp.Sub(c.LastTransitionTime.Time) > clockSlack
	})
}

// schedulerWouldReturn reports whether the scheduler's filters pass the node today.
func (q *inquiry) schedulerWouldReturn() bool {
	return len(scheduler.Filter(q.now.Pod, q.withoutSubject(q.today.scheduler))) == 0
}
