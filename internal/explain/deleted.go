package explain

import (
	"iter"
	"slices"
	"sort"
	"time"

	v1 "k8s.io/api/core/v1"
)

// goneAfter yields the pods that had come by a time and left after it. For a
// zero time there are none.
func goneAfter(list []departure, at time.Time, subject podRef) iter.Seq[departure] {
	return func(yield func(departure) bool) {
		if at.IsZero() {
			return
		}
		latest := at.Add(clockSlack)
		for _, d := range list[goneBy(list, at):] {
			if !d.came.After(latest) && !subject.mayBe(d.ref) && !yield(d) {
				return
			}
		}
	}
}

// deletedPods are those that held some of a resource, and those that may have.
// Each list is in order of departure.
type deletedPods struct {
	sized, unsized []departure
	// These two let the unsized be counted without going through them. firstSeen
	// holds the earlier of each one's two times, in order.
	firstSeen []time.Time
	named     map[string][]departure
}

// unsizedAfter counts what goneAfter yields of the unsized.
func (p deletedPods) unsizedAfter(at time.Time, subject podRef) int {
	if at.IsZero() {
		return 0
	}
	seen := sort.Search(len(p.firstSeen), func(i int) bool { return p.firstSeen[i].Sub(at) > clockSlack })
	count := seen - goneBy(p.unsized, at)
	for d := range goneAfter(p.named[subject.name], at, podRef{}) {
		if subject.mayBe(d.ref) {
			count--
		}
	}
	return count
}

func (n *nodeHistory) deletedHolders(name v1.ResourceName) deletedPods {
	pods, sorted := n.deletedBy[name]
	if sorted {
		return pods
	}
	pods.named = map[string][]departure{}
	for _, d := range n.deleted {
		if amount, known := n.heldBy(d, name); !known {
			pods.unsized, pods.named[d.ref.name] = append(pods.unsized, d), append(pods.named[d.ref.name], d)
			pods.firstSeen = append(pods.firstSeen, slices.MinFunc([]time.Time{d.came, d.went}, time.Time.Compare))
		} else if amount != 0 {
			pods.sized = append(pods.sized, d)
		}
	}
	slices.SortFunc(pods.firstSeen, time.Time.Compare)
	n.deletedBy[name] = pods
	return pods
}

func (n *nodeHistory) heldBy(d departure, name v1.ResourceName) (amount int64, known bool) {
	if name == v1.ResourcePods {
		return 1, true
	}
	if d.like == nil {
		return 0, false
	}
	asked := n.rules.Requested(d.like, nil)
	return asked.Of(name), true
}

// firstOf returns up to n of the departures.
func firstOf(n int, departures iter.Seq[departure]) (first []departure) {
	for d := range departures {
		if first = append(first, d); len(first) == n {
			break
		}
	}
	return first
}
