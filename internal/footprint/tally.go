package footprint

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// tally is an exact running total. It allocates only for resources that are not standard.
type tally struct {
	standard [len(standard)]nanos
	others   []namedNanos
}

type namedNanos struct {
	name  v1.ResourceName
	nanos nanos
}

func (t *tally) slot(name v1.ResourceName) *nanos {
	if i := slices.Index(standard[:], name); i >= 0 {
		return &t.standard[i]
	}
	for i := range t.others {
		if t.others[i].name == name {
			return &t.others[i].nanos
		}
	}
	t.others = append(t.others, namedNanos{name: name})
	return &t.others[len(t.others)-1].nanos
}

func (t *tally) addOne(name v1.ResourceName, n nanos) {
	slot := t.slot(name)
	*slot = slot.plus(n)
}

// merging is how a tally takes in another amount.
type merging bool

const (
	summing    merging = false
	keepingMax merging = true
)

func (m merging) into(slot *nanos, n nanos) {
	if m == keepingMax {
		*slot = slot.atLeast(n)
	} else {
		*slot = slot.plus(n)
	}
}

func (t *tally) addList(list v1.ResourceList)     { t.mergeList(list, summing) }
func (t *tally) raiseToList(list v1.ResourceList) { t.mergeList(list, keepingMax) }
func (t *tally) add(u *tally)                     { t.merge(u, summing) }
func (t *tally) raiseTo(u *tally)                 { t.merge(u, keepingMax) }

func (t *tally) mergeList(list v1.ResourceList, how merging) {
	unread := len(list)
	for i := 0; unread > 0 && i < len(standard); i++ {
		if q, ok := list[standard[i]]; ok {
			how.into(&t.standard[i], nanosAt(&q))
			unread--
		}
	}
	if unread > 0 {
		t.mergeOthers(list, how)
	}
}

func (t *tally) mergeOthers(list v1.ResourceList, how merging) {
	for name, q := range list {
		if !IsStandard(name) {
			how.into(t.slot(name), nanosOf(q))
		}
	}
}

func (t *tally) merge(u *tally, how merging) {
	for i := range t.standard {
		how.into(&t.standard[i], u.standard[i])
	}
	for _, o := range u.others {
		how.into(t.slot(o.name), o.nanos)
	}
}

func (t *tally) rounded() Amounts {
	a := Amounts{
		CPU:     t.standard[0].roundUp(nanosPerMilli),
		Memory:  t.standard[1].roundUp(nanosPerUnit),
		Storage: t.standard[2].roundUp(nanosPerUnit),
	}
	for _, o := range t.others {
		a.addScalar(scalar{o.name, o.nanos.roundUp(nanosPerUnit)})
	}
	return a
}

// requestsOf gives a container's requests. A transient one is an init container that is no sidecar.
type requestsOf func(c *v1.Container, transient bool) v1.ResourceList

// peak is the most that a pod's containers need at any one time: all app
// containers and sidecars together, or one init container beside the sidecars
// that started before it.
func peak(spec *v1.PodSpec, requests requestsOf) (running tally) {
	var initPeak tally
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; IsSidecar(c) {
			running.addList(requests(c, false))
		} else {
			var beside tally
			beside.addList(requests(c, true))
			beside.add(&running)
			initPeak.raiseTo(&beside)
		}
	}
	for i := range spec.Containers {
		running.addList(requests(&spec.Containers[i], false))
	}
	if len(spec.InitContainers) > 0 {
		running.raiseTo(&initPeak)
	}
	return running
}

func specRequests(c *v1.Container, _ bool) v1.ResourceList { return c.Resources.Requests }
