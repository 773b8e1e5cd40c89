package explain

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// candidate is an amount by which the kubelet's sum may have differed from today's.
type candidate struct {
	Share
	cause Cause
}

// ledger is an attempt at the kubelet's sum at the time of the refusal.
type ledger struct {
	// holders are today's pods that were there then.
	holders []nodestate.Holder
	// certain are the differences from today that timestamps show, and possible
	// those that they allow.
	certain  []Share
	possible []candidate
	// unsized are the deleted pods whose requests are not known.
	unsized []departure
}

// suspects names the unsized pods, first those that were stopped only after a
// time. A busy node has many others, which had been stopped or never ran.
func (l ledger) suspects(at time.Time) []string {
	var running, others []string
	for _, d := range l.unsized {
		if !d.rejected && !d.went.Before(at) {
			running = append(running, d.ref.String())
		} else {
			others = append(others, d.ref.String())
		}
	}
	return append(running, others...)
}

// reconstruct accounts for the kubelet's "used" without a flight record. Sums
// that agree are no proof, since other pods could add up to the same.
func (q *inquiry) reconstruct(stated predicates.Shortage) {
	state := q.withoutSubject(q.today.kubelet)
	today := state.Used(stated.Resource)
	l := q.ledger(state)
	if today == stated.Used {
		q.say(Proved, "", "the pods on the node now add up to the same %s", q.amount(today))
	} else {
		q.say(Proved, "", "the kubelet counted %s then, and the pods on the node now add up to %s", q.amount(stated.Used), q.amount(today))
	}
	if len(l.certain) > 0 {
		q.itemise(Likely, "", l.certain, "by their timestamps, these pods change that to %s", q.amount(today+total(l.certain)))
	}

	gap := stated.Used - today - total(l.certain)
	found, others := closeGap(l.possible, gap)
	switch {
	case gap == 0:
		s := q.say(Likely, NoRoom, "so the pods in the way were these")
		s.Resource, s.Holders = stated.Resource, l.holders
		if len(l.holders) == 0 {
			s.Text = "so those were the pods in the way"
		}
	case found != nil:
		q.closedGap(gap, found, others, stated)
	case gap > 0 && len(l.unsized) > 0:
		q.say(Likely, StillHeld, "the other %s was held by a pod that has been deleted; Events name %s, but not what a pod requests",
			q.amount(gap), words.Some(l.suspects(q.at), listed))
	case gap > 0:
		q.holderUnknown = true
		q.say(Unknown, "", "who held the other %s: no pod in the input accounts for it, so it may have been deleted, or be a static pod with no mirror", q.amount(gap))
	default:
		q.say(Unknown, "", "why the kubelet counted %s less: no pod in the input accounts for it", q.amount(-gap))
	}

	var hidden []Share
	for _, holder := range l.holders {
		if q.today.hiddenStatic(holder.Pod, q.at) {
			hidden = append(hidden, Share{footprint.Name(holder.Pod), holder.Amount, roleStatic})
		}
	}
	if gap == 0 || found != nil {
		q.hiddenStatics(hidden, stated)
		q.countingRules(l.holders, stated)
	}
}

func (q *inquiry) closedGap(gap int64, found []candidate, others int, stated predicates.Shortage) {
	var shares []Share
	for _, c := range found {
		shares = append(shares, c.Share)
	}
	cause := NoRoom
	if largest := slices.MaxFunc(found, func(a, b candidate) int { return cmp.Compare(a.Amount, b.Amount) }); gap >= stated.Missing() {
		cause = largest.cause
	}
	q.itemise(Likely, cause, shares, "the difference of %s is exactly", q.amount(gap))
	if others > 0 {
		q.say(Unknown, "", "%s of as many pods would add up to the same", words.Count(others, "other choice"))
	}
}

func (q *inquiry) ledger(state *nodestate.State) (l ledger) {
	name := q.refusal.Figures.Resource
	for _, holder := range state.Holders(name) {
		q.placeHolder(&l, holder)
	}
	for _, d := range q.today.around(q.at, q.pod) {
		pod, why := d.object, d.role(q.at)
		if pod == nil {
			if pod = q.history.sibling(d.ref); pod != nil && name != v1.ResourcePods {
				why += "; sized like " + pod.Name
			}
		}
		amount := int64(1)
		if name != v1.ResourcePods && pod == nil {
			l.unsized = append(l.unsized, d)
			continue
		} else if name != v1.ResourcePods {
			asked := q.today.rules.Requested(pod, nil)
			amount = asked.Of(name)
		}
		switch share := (Share{d.ref.String(), amount, why}); {
		case amount == 0:
		case d.outlived(q.at) && !q.readmitted():
			l.certain = append(l.certain, share)
		default:
			l.possible = append(l.possible, candidate{share, StillHeld})
		}
	}
	return l
}

// placeHolder decides whether one of today's pods was counted then.
func (q *inquiry) placeHolder(l *ledger, holder nodestate.Holder) {
	pod, name := holder.Pod, footprint.Name(holder.Pod)
	absent := Share{name, -holder.Amount, "arrived after the refusal"}
	lead := q.at.Sub(arrival(pod))
	switch static := footprint.IsStatic(pod); {
	case static && !q.at.IsZero() && lead < -clockSlack:
		// Only its mirror is known to have come later.
		l.possible = append(l.possible, candidate{absent, NoRoom})
	case static:
	case q.readmitted() && q.object != nil:
		absent.Why = "younger, so the new kubelet had not got to it"
		if order := pod.CreationTimestamp.Compare(q.object.CreationTimestamp.Time); order > 0 {
			l.certain = append(l.certain, absent)
			return
		} else if order == 0 {
			l.possible = append(l.possible, candidate{absent, NoRoom})
		}
	case !q.at.IsZero() && lead < -clockSlack:
		l.certain = append(l.certain, absent)
		return
	case q.at.IsZero() || lead <= clockSlack:
		l.possible = append(l.possible, candidate{absent, NoRoom})
	}
	l.holders = append(l.holders, holder)
	l.possible = append(l.possible, q.otherCounts(holder)...)
}

// otherCounts returns the ways in which a holder's share may have been different then.
func (q *inquiry) otherCounts(holder nodestate.Holder) (other []candidate) {
	resource, name := q.refusal.Figures.Resource, footprint.Name(holder.Pod)
	if resource == v1.ResourcePods {
		return nil
	}
	if overhead := footprint.Amount(resource, holder.Pod.Spec.Overhead[resource]); holder.OverheadTwice {
		other = append(other, candidate{Share{name, -overhead, "overhead, counted once until the pod had a status"}, NoRoom})
	} else if overhead > 0 {
		other = append(other, candidate{Share{name, overhead, "overhead counted twice, a kubelet bug"}, CountedDifferently})
	}
	if current := q.today.active[name]; current != nil && !footprint.IsMirror(current) {
		if asked := q.today.rules.Requested(current, nil); asked.Of(resource) > holder.Amount {
			other = append(other, candidate{Share{name, asked.Of(resource) - holder.Amount, "resize under way"}, CountedDifferently})
		}
	}
	return other
}
