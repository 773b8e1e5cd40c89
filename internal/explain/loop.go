package explain

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/lifecycle"
)

// habits says what each built-in controller does about a Failed pod.
var habits = map[string]string{
	"Deployment":            "replaces it at once and leaves the Failed pods to pile up",
	"ReplicaSet":            "replaces it at once and leaves the Failed pods to pile up",
	"ReplicationController": "replaces it at once and leaves the Failed pods to pile up",
	"StatefulSet":           "deletes it and creates it again",
	"DaemonSet":             "deletes it and creates it again, with a back-off",
	"Job":                   "replaces it until its backoffLimit is reached",
	"CronJob":               "starts a Job on every run, which replaces it until its backoffLimit is reached",
}

// loop says whether a controller will send one pod after another to the same fate.
func (q *inquiry) loop(retry Answer) Forecast {
	template, known := q.history.workload(q.pod.namespace, q.owner)
	wanting, lacks := q.wanting()
	habit := q.owner + " " + habits[kindOf(q.owner)]
	switch next := q.nextInLoop(retry); {
	case q.static:
		return Forecast{No, "the kubelet tries a static pod again only when its manifest changes or the kubelet restarts"}
	case q.owner == "" && q.object == nil:
		return Forecast{}
	case q.owner == "":
		return Forecast{No, "no controller owns the pod, so it stays Failed until you create it again"}
	case habits[kindOf(q.owner)] == "":
		return Forecast{Maybe, "that is up to " + q.owner}
	case wanting != "" && lacks <= 0 && q.successor == nil:
		return Forecast{No, wanting + " wants no more pods now"}
	case next != nil:
		return Forecast{Yes, habit + "; the next one, " + next.Name + ", is already bound to this node"}
	case q.successor != nil && lacks <= 0:
		return Forecast{No, "it is over: the newest pod of " + q.owner + " got in"}
	case retry == Yes:
		return Forecast{No, habit + ", but a replacement fits now"}
	case retry == Maybe || q.now == nil:
		return Forecast{Maybe, habit + "; that goes on for as long as the replacements come here and are refused"}
	case template.node != "" && template.node != q.node:
		return Forecast{No, habit + ", but its template now names the node " + template.node}
	case template.node != "":
		return Forecast{Yes, habit + "; replacements that name this node come here too"}
	case q.unscheduled && !known:
		return Forecast{Yes, habit + "; if replacements name this node, as this pod probably did, they come here too"}
	case customScheduler(q.object) != "":
		return Forecast{Maybe, habit + "; whether they come here is up to the scheduler " + customScheduler(q.object)}
	case !q.today.complete:
		return Forecast{Maybe, habit + "; whether the scheduler picks this node depends on pods that the input lacks"}
	case q.schedulerWouldReturn():
		return Forecast{Yes, habit + "; the scheduler sees nothing wrong with this node, and may pick it every time"}
	case !q.usesScheduler():
		q.wantOwner()
		return Forecast{Maybe, habit + "; the scheduler would now keep a replacement off this node, but the input does not show whether the template sets nodeName"}
	}
	return Forecast{No, habit + ", but the scheduler would now keep a replacement off this node"}
}

// wanting returns the pod's controller or else its owner, whichever states how
// many pods it wants, and how many of those it lacks. Without such a number, or
// if its pods elsewhere could make up for them, the name is empty.
func (q *inquiry) wanting() (name string, lacks int) {
	for _, name := range []string{q.controller, q.owner} {
		if lacks, stated := q.history.lacking(q.pod.namespace, name); stated && !q.elsewhere() && (lacks <= 0 || !q.history.oneNode) {
			return name, lacks
		}
	}
	return "", 0
}

// nextInLoop returns a bound replacement that will be refused too, or nil. Where
// that cannot be judged, a run of refusals says so.
func (q *inquiry) nextInLoop(retry Answer) (next *v1.Pod) {
	refused := 0
	for _, pod := range q.history.podsOf(q.pod.namespace, q.controller) {
		switch {
		case pod.Spec.NodeName != q.node:
		case awaitsKubelet(pod) && pod != q.object:
			next = pod
		case pod.Status.Reason == q.refusal.Reason:
			refused++
		}
	}
	if retry == No || retry == Maybe && max(refused, len(q.series)) > 1 {
		return next
	}
	return nil
}

// findSuccessor looks whether the owner's newest pod got in, after the last refusal.
func (q *inquiry) findSuccessor() {
	last := slices.MaxFunc(q.series, func(a, b *incident) int { return a.at.Compare(b.at) }).at
	if last.IsZero() || q.elsewhere() || !q.history.listsAllOf(q.pod.namespace, q.node) {
		return
	}
	owner := q.owner
	if kindOf(owner) == "CronJob" {
		owner = q.controller // the next run replaces nothing
	}
	var newest *v1.Pod
	for _, pod := range q.history.podsOf(q.pod.namespace, owner) {
		if kindOf(owner) == "DaemonSet" && pod.Spec.NodeName != q.node || kindOf(owner) == "StatefulSet" && pod.Name != q.pod.name {
			continue
		}
		// Of pods made in the same second, one that is not in decides.
		if newest == nil || newest.CreationTimestamp.Before(&pod.CreationTimestamp) || newest.CreationTimestamp.Equal(&pod.CreationTimestamp) && !gotIn(pod) {
			newest = pod
		}
	}
	if newest == nil || !gotIn(newest) || newest.CreationTimestamp.Time.Before(last) {
		return
	}
	q.successor = newest
	verb := "now runs"
	if footprint.IsFinished(newest) {
		verb = "has run"
	}
	q.say(Proved, "", "a later pod of %s, %s, %s on %s", q.owner, newest.Name, verb, newest.Spec.NodeName)
}

func gotIn(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodRunning && pod.DeletionTimestamp == nil || pod.Status.Phase == v1.PodSucceeded
}

// replacedHere reports whether a pod of the same template has got onto the same node.
func (q *inquiry) replacedHere() bool {
	next := q.successor
	if _, lacks := q.wanting(); lacks > 0 && q.now != nil && q.now.Verdict == lifecycle.Reject {
		return false // it took the last room
	}
	// A DaemonSet or StatefulSet stays the controller when its template changes.
	revised := next != nil && (q.object == nil || next.Labels[appsv1.ControllerRevisionHashLabelKey] != q.object.Labels[appsv1.ControllerRevisionHashLabelKey])
	return next != nil && next.Spec.NodeName == q.node && controllerOf(next) == q.controller && !revised
}
