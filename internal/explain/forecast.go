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
	if q.replacedHere() {
		return Forecast{Yes, "it has, for " + footprint.Name(q.successor)}
	} else if q.now == nil {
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
	case !q.today.complete:
		return Forecast{Maybe, "the same pod cannot be judged now: " + q.missing()}
	case q.pluginDown:
		return Forecast{Maybe, "the device plugin's pod is not ready"}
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
		return facts.Config == nil || facts.Checkpoints == nil || q.holderUnknown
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
	switch {
	case q.refusal.Kind == KindSysctl, q.refusal.Kind == KindAppArmor, q.refusal.Kind == KindOS, q.refusal.Kind == KindFeature,
		q.refusal.Kind == KindSharedPool, q.refusal.isPartOfCore():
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
