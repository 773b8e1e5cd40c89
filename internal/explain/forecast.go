package explain

import (
	"strings"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// retry says whether a new pod with the same spec can get onto the same node.
// The kubelet never tries a rejected pod again.
func (q *inquiry) retry() Forecast {
	if q.now == nil {
		return q.retryUnjudged()
	}
	assumed := q.gaps()
	switch same := q.finding(q.now) != nil; {
	case q.now.Verdict == lifecycle.Reject && same:
		return Forecast{No, "the same pod is refused alike until it or the node changes" + q.assumption(q.finding(q.now).Check)}
	case q.now.Verdict == lifecycle.Reject:
		return Forecast{No, "the same pod would now be refused with " + q.now.Reason() + ": " + q.now.Message() + q.assumption(q.now.Refusal.Check)}
	case q.now.Verdict == lifecycle.Unknown:
		return Forecast{Maybe, "the same pod cannot be judged now: " + assumed}
	case q.outOfSight():
		return q.retryUnjudged()
	case assumed != "":
		return Forecast{Yes, "the same pod would be admitted now, assuming that " + assumed}
	}
	return Forecast{Yes, "the same pod would be admitted now"}
}

// assumption returns a clause on what a check assumed today, or "".
func (q *inquiry) assumption(check string) string {
	for _, f := range q.now.Findings {
		if f.Check == check && f.Severity == predicates.Assumption {
			return ", assuming that " + f.Evidence.String()
		}
	}
	return ""
}

// gaps lists what today's verdict had to do without, and asks for it.
func (q *inquiry) gaps() string {
	var texts []string
	for _, f := range q.now.Findings {
		if gap, ok := f.Evidence.(predicates.Gap); ok && (f.Severity == predicates.Unknown || q.now.Verdict != lifecycle.Unknown) {
			texts = append(texts, gap.Text)
			if f.Severity == predicates.Unknown || q.finding(q.now) != nil && q.finding(q.now).Check == f.Check {
				q.want(gap.Fetch)
			}
		}
	}
	return strings.Join(append(texts, q.history.inv.NotesOn("").Texts()...), "; ")
}

// outOfSight reports whether the refusal came from something that today's
// verdict knows nothing of, so that its "admit" means little.
func (q *inquiry) outOfSight() bool {
	facts := q.today.kubelet.Facts()
	switch q.refusal.Kind {
	case KindTopology, KindSMT, KindSharedPool, KindExclusiveCPUs, KindPinnedMemory, KindTooFewDevices, KindUnhealthyDevices:
		return facts.Config == nil || facts.Checkpoints == nil
	case KindAppArmor:
		return facts.AppArmor == nil
	case KindFeature, KindSysctl:
		return facts.Config == nil
	case KindWorkloadCapacity:
		return q.now.Verdict == lifecycle.Admit && len(q.now.Findings) > 0
	case KindShortage, KindHostPort:
		// A holder that the input lacks may be there still.
		cause, _ := conclude(q.statements)
		return q.holderUnknown || cause == NotEstablished
	case KindPluginError, KindVolumeLimit, KindAmbiguous, KindOther:
		return true
	}
	return false
}

func (q *inquiry) retryUnjudged() Forecast {
	switch f := q.refusal.Figures; {
	case q.refusal.Kind == KindSysctl, q.refusal.Kind == KindAppArmor, q.refusal.Kind == KindOS, q.refusal.Kind == KindFeature,
		q.refusal.Kind == KindSharedPool, q.refusal.Kind == KindSMT && f.CPUsPerCore != nil && f.Available == nil:
		return Forecast{No, "every retry on this node fails alike, unless the pod or the node's set-up has changed"}
	case q.now != nil:
		return Forecast{Maybe, "the checks that the input allows pass now, but it does not show what refused the pod"}
	}
	return Forecast{Maybe, "the pod cannot be judged again: " + q.missing()}
}

func (q *inquiry) resizeRetry() Forecast {
	switch {
	case q.refusal.Kind == KindResizeInfeasible:
		return Forecast{No, "the pod runs on as it is, and the kubelet never tries an Infeasible resize again"}
	case q.now == nil || q.now.Verdict == lifecycle.Unknown:
		return Forecast{Maybe, "the pod runs on as it is, and the kubelet tries a Deferred resize again as pods leave or shrink"}
	case q.now.Verdict == lifecycle.Admit:
		return Forecast{Yes, "the resize fits now, and the kubelet tries again within 3 minutes"}
	}
	return Forecast{No, "the resize does not fit yet (" + q.now.Reason() + "); the pod runs on as it is, and the kubelet tries again as pods leave or shrink"}
}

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
	kind, _, _ := strings.Cut(q.owner, "/")
	template, known := q.history.workload(q.pod.namespace, q.owner)
	habit := q.owner + " " + habits[kind]
	switch {
	case q.owner == "" && q.object == nil:
		return Forecast{}
	case q.owner == "" && footprint.IsStatic(q.object):
		return Forecast{No, "the kubelet tries a static pod again only when its manifest changes or the kubelet restarts"}
	case q.owner == "":
		return Forecast{No, "no controller owns the pod, so it stays Failed until you create it again"}
	case habits[kind] == "":
		return Forecast{Maybe, "that is up to " + q.owner}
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
	case q.schedulerWouldReturn():
		return Forecast{Yes, habit + "; the scheduler sees nothing wrong with this node, and may pick it every time"}
	case !q.usesScheduler():
		q.wantOwner()
		return Forecast{Maybe, habit + "; the scheduler would now keep a replacement off this node, but the input does not show whether the template sets nodeName"}
	}
	return Forecast{No, habit + ", but the scheduler would now keep a replacement off this node"}
}
