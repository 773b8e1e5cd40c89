package explain

import (
	"slices"
	"strings"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/note"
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
	notes := q.notes()
	switch same := q.finding(q.now); {
	case q.now.Verdict == lifecycle.Reject && same != nil:
		return Forecast{No, "the same pod is refused alike until it or the node changes" + q.assumption(same.Check)}
	case q.now.Verdict == lifecycle.Reject:
		return Forecast{No, "the same pod would now be refused with " + q.now.Reason() + ": " + q.now.Message() + q.assumption(q.now.Refusal.Check)}
	case len(q.gaps) > 0:
		return Forecast{Maybe, "the same pod cannot be judged now: " + strings.Join(q.gaps.Texts(), "; ")}
	case q.now.Verdict == lifecycle.Unknown:
		return Forecast{Maybe, "the same pod cannot be judged now without assuming that " + strings.Join(notes.Texts(), "; ")}
	case !q.today.complete:
		return Forecast{Maybe, "the same pod cannot be judged now: " + q.missing()}
	case q.pluginDown:
		return Forecast{Maybe, "the device plugin's pod is not ready"}
	case q.outOfSight():
		return q.retryUnjudged()
	case len(notes) > 0:
		return Forecast{Yes, "the same pod would be admitted now, assuming that " + strings.Join(notes.Texts(), "; ")}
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

// notes returns what today's verdict had to assume. It collects the gaps that
// leave it open, and asks for what would close them.
func (q *inquiry) notes() (assumed note.List) {
	findings := slices.Clone(q.now.Findings)
	for _, n := range q.history.inv.NotesOn(q.node) {
		findings = append(findings, predicates.Noted(n))
	}
	same := q.finding(q.now)
	for _, f := range findings {
		n, ok := f.Evidence.(note.Note)
		switch {
		case !ok:
		case f.Severity == predicates.Assumption:
			if assumed.Add(n); same != nil && same.Check == f.Check {
				q.want(n.Fetch)
			}
		case f.Severity == predicates.Unknown:
			if q.want(n.Fetch); q.now.Verdict != lifecycle.Reject {
				q.gaps.Add(n)
			}
		}
	}
	return assumed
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
	case q.now == nil || q.now.Verdict == lifecycle.Unknown || q.now.Verdict == lifecycle.Admit && (!q.today.complete || len(q.history.inv.NotesOn(q.node).Of(note.Gap)) > 0):
		return Forecast{Maybe, "the pod runs on as it is, and the kubelet tries a Deferred resize again as pods leave or shrink"}
	case q.now.Verdict == lifecycle.Admit:
		return Forecast{Yes, "the resize fits now, and the kubelet tries again within 3 minutes"}
	}
	return Forecast{No, "the resize does not fit yet (" + q.now.Reason() + "); the pod runs on as it is, and the kubelet tries again as pods leave or shrink"}
}
