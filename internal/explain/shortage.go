package explain

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

func (q *inquiry) amount(n int64) string { return words.Amount(q.refusal.Figures.Resource, n) }

func (q *inquiry) shortage() {
	f := q.refusal.Figures
	if f.Used == nil {
		q.restate(NoRoom, "by the kubelet's count the node had too little %s left", f.Resource)
		q.say(Unknown, "", "the figures are in the message, which the input lacks")
		q.wantState()
		return
	}
	stated := predicates.Shortage{Resource: f.Resource, Requested: *f.Requested, Used: *f.Used, Allocatable: *f.Allocatable}
	// With the node at hand, a full node explains nothing until the sum is accounted for.
	cause := NoRoom
	if q.knowsHolders() && q.record == nil && stated.Requested <= stated.Allocatable {
		cause = ""
	}
	q.restate(cause, "%s: %s (the message's \"capacity\" is allocatable)", f.Resource, stated)
	q.ownOverhead(stated)
	q.capacity(stated)
	switch {
	case stated.Requested > stated.Allocatable:
		// No other pod is to blame.
	case q.record != nil:
		q.recordedHolders(stated)
	case q.knowsHolders():
		q.reconstruct(stated)
	default:
		q.say(Unknown, "", "which pods held the %s: %s", q.amount(stated.Used), q.missing())
	}
}

// ownOverhead points out the part of the request that no container shows.
func (q *inquiry) ownOverhead(stated predicates.Shortage) {
	if q.object == nil {
		return
	}
	overhead := footprint.Amount(stated.Resource, q.object.Spec.Overhead[stated.Resource])
	if overhead <= 0 {
		return
	}
	q.say(Proved, "", "that includes its own overhead of %s, from its RuntimeClass", q.amount(overhead))
	if name := customScheduler(q.object); name != "" && q.scheduled() && overhead >= stated.Missing() {
		q.say(Likely, CountedDifferently, "without the overhead it fits, so %s may have left that out", name)
	}
}

// capacity compares what the kubelet thought allocatable with today's figure.
func (q *inquiry) capacity(stated predicates.Shortage) {
	name, today := stated.Resource, stated.Allocatable
	if q.today != nil {
		today, _ = q.today.kubelet.Allocatable(name)
	}
	changed := today != stated.Allocatable
	if changed {
		cause := NodeChanged
		if stated.Requested > today-stated.Used {
			cause = "" // today's figure would not have helped
		}
		q.say(Proved, cause, "allocatable %s was %s for the kubelet then, and is %s now", name, q.amount(stated.Allocatable), q.amount(today))
	}
	switch alwaysThere := footprint.IsStandard(name) || name == v1.ResourcePods; {
	case stated.Allocatable == 0 && (q.start != nil && (changed || q.today == nil) || alwaysThere):
		q.say(Likely, KubeletRestart, "a kubelet that has just started has a capacity of 0 for %s until it has learnt the figure", name)
		if q.start == nil {
			q.wantJournal()
		}
	case stated.Allocatable == 0 && footprint.IsExtended(name):
		q.say(Likely, "", "the Node listed %s as 0, as it does while the plugin or operator that supplies it is away", name)
	case stated.Requested > stated.Allocatable:
		q.restate("", "the pod would not have fitted even on the empty node")
	}
}

// recordedHolders names the holders as the flight record has them.
func (q *inquiry) recordedHolders(stated predicates.Shortage) {
	state := q.record.State
	holders := state.Holders(stated.Resource)
	s := q.say(Proved, "", "in the record, these pods hold %s", q.amount(state.Used(stated.Resource)))
	s.Resource, s.Holders = stated.Resource, holders

	var left, hidden []Share
	for _, holder := range holders {
		name := footprint.Name(holder.Pod)
		if why := q.since(holder.Pod); why != "" {
			left = append(left, Share{name, holder.Amount, why})
		} else if q.today != nil && q.today.hiddenStatic(holder.Pod, q.at) {
			hidden = append(hidden, Share{name, holder.Amount, roleStatic})
		}
	}
	if len(left) > 0 {
		q.itemise(Proved, decisive(StillHeld, left, stated), left, "%s of that was held by pods that were leaving or have left", q.amount(total(left)))
	}
	q.hiddenStatics(hidden, stated)
	q.countingRules(holders, stated)
}

// since says what has become of a pod in the record, or "" if it is still there.
func (q *inquiry) since(pod *v1.Pod) string {
	switch {
	case footprint.IsFinished(pod):
		return "finishing"
	case pod.DeletionTimestamp != nil:
		return "terminating"
	case !q.knowsHolders():
		return ""
	case footprint.IsStatic(pod):
		return "" // a mirror's absence proves nothing
	}
	switch current := q.history.object(refOf(pod)); {
	case current == nil:
		return "deleted since"
	case !footprint.IsFinished(current):
		return ""
	case departureOf(current).rejected:
		return "just rejected"
	}
	return "finished since"
}

const roleStatic = "static, no mirror pod yet"

func (q *inquiry) hiddenStatics(hidden []Share, stated predicates.Shortage) {
	if len(hidden) > 0 {
		q.itemise(Likely, decisive(StaticPod, hidden, stated), hidden, "the scheduler could not see %s of that, since it knows a static pod only by its mirror", q.amount(total(hidden)))
	}
}

// countingRules looks for holders whose share is more than their spec suggests.
func (q *inquiry) countingRules(holders []nodestate.Holder, stated predicates.Shortage) {
	var extra []Share
	for _, holder := range holders {
		if share := q.excess(holder); share.Amount > 0 {
			extra = append(extra, share)
		}
	}
	if len(extra) == 0 {
		return
	}
	cause := decisive(CountedDifferently, extra, stated)
	if q.resize {
		cause = ""
	}
	q.itemise(Likely, cause, extra, "the kubelet counted %s, where a scheduler that goes by the specs gets %s",
		q.amount(stated.Used), q.amount(max(stated.Used-total(extra), 0)))
}

// excess returns how much more the kubelet counts for a pod than its spec in the API asks.
func (q *inquiry) excess(holder nodestate.Holder) Share {
	name, pod := q.refusal.Figures.Resource, holder.Pod
	if name == v1.ResourcePods {
		return Share{}
	}
	var rules footprint.Rules
	if q.record != nil {
		rules = rulesOf(q.record.State)
	} else if rules = q.today.rules; q.today.active[footprint.Name(pod)] != nil {
		pod = q.today.active[footprint.Name(pod)]
	}
	asked := rules.Requested(pod, nil)
	share := Share{footprint.Name(pod), holder.Amount - asked.Of(name), "resize under way"}
	switch {
	case holder.OverheadTwice:
		share.Why = "overhead counted twice, a kubelet bug"
	case footprint.IsStatic(holder.Pod):
		share.Why = "its manifest asks more than its mirror pod"
	}
	return share
}

// decisive returns cause if the pod would have fitted without the shares.
func decisive(cause Cause, shares []Share, stated predicates.Shortage) Cause {
	if total(shares) >= stated.Missing() {
		return cause
	}
	return ""
}

func total(shares []Share) (sum int64) {
	for _, share := range shares {
		if share.Amount < 0 {
			sum += share.Amount
		} else {
			sum = footprint.Sum(max(sum, 0), share.Amount) + min(sum, 0)
		}
	}
	return sum
}

func (q *inquiry) itemise(certainty Certainty, cause Cause, shares []Share, format string, args ...any) {
	s := q.say(certainty, cause, format, args...)
	s.Resource, s.Shares = q.refusal.Figures.Resource, slices.Clip(shares)
}
