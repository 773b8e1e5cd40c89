package explain

import (
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/scheduler"
	"github.com/nodefit/nodefit/internal/words"
)

func (q *inquiry) scheduled() bool { return q.history.event(q.pod, eventScheduled) != nil }

// placement asks how the pod came to be on a node that refused it.
func (q *inquiry) placement() {
	switch {
	case q.object != nil && footprint.IsStatic(q.object):
		q.unscheduled = true
		q.say(Proved, "", "it is a static pod, which no scheduler places")
		return
	case q.scheduled():
	case q.templateNode() != "":
		q.unscheduled = true
		q.say(Proved, q.causeIfSchedulerKnows(), "no scheduler placed it: the template of %s sets nodeName", q.owner)
	case q.ran != "" || q.object == nil:
	case q.history.event(q.pod, q.refusal.Reason) != nil:
		q.unscheduled = true
		q.say(Likely, q.causeIfSchedulerKnows(), "no scheduler placed it, so it came with spec.nodeName: its Events have the refusal, but no Scheduled")
	case q.now != nil && q.finding(q.now) != nil && q.causeIfSchedulerKnows() != "" && !strings.HasPrefix(q.owner, "DaemonSet/") && !q.explained():
		q.unscheduled = true
		q.say(Likely, BoundToRefuse, "no scheduler placed it, so it came with spec.nodeName: the scheduler makes this check too, and would refuse it now")
	}
	q.tolerations()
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

// templateNode returns the nodeName in the template of the pod's controller, if that is in the state.
func (q *inquiry) templateNode() string {
	set := q.history.inv.Objects
	node := ""
	check := func(kind, namespace, name string, template *v1.PodTemplateSpec) {
		if namespace == q.pod.namespace && kind+"/"+name == q.owner && template.Spec.NodeName == q.node {
			node = q.node
		}
	}
	for _, o := range set.Deployments {
		check("Deployment", o.Namespace, o.Name, &o.Spec.Template)
	}
	for _, o := range set.ReplicaSets {
		check("ReplicaSet", o.Namespace, o.Name, &o.Spec.Template)
	}
	for _, o := range set.StatefulSets {
		check("StatefulSet", o.Namespace, o.Name, &o.Spec.Template)
	}
	for _, o := range set.Jobs {
		check("Job", o.Namespace, o.Name, &o.Spec.Template)
	}
	return node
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
		if !corev1helpers.TolerationsTolerateTaint(klog.Logger{}, q.object.Spec.Tolerations, &v1.Taint{Key: key, Effect: v1.TaintEffectNoSchedule}, false) {
			return
		}
	}
	which := "its toleration"
	for _, t := range q.object.Spec.Tolerations {
		if t.Key == "" && t.Operator == v1.TolerationOpExists && agree(t.Effect, v1.TaintEffectNoSchedule) {
			which = "its catch-all toleration"
		}
	}
	q.say(Proved, BoundToRefuse, "%s gets it past the taint %s, which keeps the scheduler away; the kubelet refuses it all the same", which, words.List(keys))
}

// schedulerWouldReturn reports whether the scheduler's filters pass the node today.
func (q *inquiry) schedulerWouldReturn() bool {
	return len(scheduler.Filter(q.now.Pod, q.withoutSubject(q.today.scheduler))) == 0
}

// killed returns when a pod that had been running was stopped, or a zero time.
func (q *inquiry) killed() time.Time {
	if q.at.IsZero() && q.object != nil {
		return departureOf(q.object).went
	}
	return q.at
}
