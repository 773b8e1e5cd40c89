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

// pastSum is an attempt at the kubelet's sum at the time of the refusal.
type pastSum struct {
	// holders are today's pods that were there then.
	holders []nodestate.Holder
	// certain are the differences from today that timestamps show, and possible
	// those that they allow.
	certain  []Share
	possible []candidate
	// unsized are the pods deleted by then whose requests are not known.
	unsized []departure
}

// suspects names pods of unknown size, first those that were stopped only after a
// time. A busy node has many others, which had been stopped or never ran.
func suspects(unsized []departure, at time.Time) []string {
	var running, others []string
	for _, d := range unsized {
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
	sum := q.pastSum(state)
	if today == stated.Used {
		q.say(Proved, "", "the pods on the node now add up to the same %s", q.amount(today))
	} else {
		q.say(Proved, "", "the kubelet counted %s then, and the pods on the node now add up to %s", q.amount(stated.Used), q.amount(today))
	}
	if len(sum.certain) > 0 {
		q.itemise(Likely, "", sum.certain, "by their timestamps, these pods change that to %s", q.amount(today+total(sum.certain)))
	}

	gap := stated.Used - today - total(sum.certain)
	found, others := closeGap(sum.possible, gap)
	deleted := q.today.deletedHolders(stated.Resource)
	unsized := len(sum.unsized) + deleted.unsizedAfter(q.at, q.pod)
	switch {
	case gap == 0:
		s := q.say(Likely, NoRoom, "so the pods in the way were these")
		s.Resource, s.Holders = stated.Resource, sum.holders
		if len(sum.holders) == 0 {
			s.Text = "so those were the pods in the way"
		}
	case found != nil:
		q.closedGap(gap, found, others, stated)
	case gap > 0 && unsized > 0:
		names := suspects(append(sum.unsized, firstOf(listed, goneAfter(deleted.unsized, q.at, q.pod))...), q.at)
		q.say(Likely, StillHeld, "the other %s was held by a pod that has been deleted; Events name %s, but not what a pod requests",
			q.amount(gap), words.SomeOf(unsized, names[:min(len(names), listed)]))
	case gap > 0:
		q.holderUnknown = true
		q.say(Unknown, "", "who held the other %s: no pod in the input accounts for it, so it may have been deleted, or be a static pod with no mirror", q.amount(gap))
	default:
		q.say(Unknown, "", "why the kubelet counted %s less: no pod in the input accounts for it", q.amount(-gap))
	}

	var hidden []Share
	for _, holder := range sum.holders {
		if q.today.hiddenStatic(holder.Pod, q.at) {
			hidden = append(hidden, Share{footprint.Name(holder.Pod), holder.Amount, roleStatic})
		}
	}
	if gap == 0 || found != nil {
		q.hiddenStatics(hidden, stated)
		q.countingRules(sum.holders, stated)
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

func (q *inquiry) pastSum(state *nodestate.State) (sum pastSum) {
	name := q.refusal.Figures.Resource
	for _, holder := range state.Holders(name) {
		q.placeHolder(&sum, holder)
	}
	// One more than closeGap takes lets it know that there are too many.
	deleted := firstOf(maxCandidates+1, goneAfter(q.today.deletedHolders(name).sized, q.at, q.pod))
	for _, d := range q.today.around(q.at, q.pod, deleted...) {
		why := d.role(q.at)
		if d.object == nil && d.like != nil && name != v1.ResourcePods {
			why += "; sized like " + d.like.Name
		}
		amount, known := q.today.heldBy(d, name)
		switch share := (Share{d.ref.String(), amount, why}); {
		case !known:
			sum.unsized = append(sum.unsized, d)
		case amount == 0:
		case d.outlived(q.at) && !q.readmitted():
			sum.certain = append(sum.certain, share)
		default:
			sum.possible = append(sum.possible, candidate{share, StillHeld})
		}
	}
	return sum
}

// placeHolder decides whether one of today's pods was counted then.
func (q *inquiry) placeHolder(sum *pastSum, holder nodestate.Holder) {
	pod, name := holder.Pod, footprint.Name(holder.Pod)
	absent := Share{name, -holder.Amount, "arrived after the refusal"}
	lead := q.at.Sub(arrival(pod))
	switch static := footprint.IsStatic(pod); {
	case static && !q.at.IsZero() && lead < -clockSlack:
		// Only its mirror is known to have come later.
		sum.possible = append(sum.possible, candidate{absent, NoRoom})
	case static:
	case q.readmitted() && q.object != nil:
		absent.Why = "younger, so the new kubelet had not got to it"
		if order := pod.CreationTimestamp.Compare(q.object.CreationTimestamp.Time); order > 0 {
			sum.certain = append(sum.certain, absent)
			return
		} else if order == 0 {
			sum.possible = append(sum.possible, candidate{absent, NoRoom})
		}
	case !q.at.IsZero() && lead < -clockSlack:
		sum.certain = append(sum.certain, absent)
		return
	case q.at.IsZero() || lead <= clockSlack:
		sum.possible = append(sum.possible, candidate{absent, NoRoom})
	}
	sum.holders = append(sum.holders, holder)
	sum.possible = append(sum.possible, q.otherCounts(holder)...)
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
