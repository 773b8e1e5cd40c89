package nodestate

import (
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
)

// Counter makes the Verbatim states of one node, and measures a pod only once for
// as long as it is in each of them. It knows a pod by its pointer, since a pod with
// a pending resize arrives as a copy with the same UID and resourceVersion. It can
// be shared between goroutines.
type Counter struct {
	mutex sync.Mutex
	// empty has the facts and rules by which the known pods were measured, and no pods.
	empty *State
	// known holds the pods of the last round, and order the same for a cheap sweep.
	known map[*v1.Pod]*remembered
	order []*remembered
	round uint64
}

type remembered struct {
	*resident
	round uint64
}

// NewCounter returns a Counter whose states have these facts.
func NewCounter(facts Facts) *Counter { return &Counter{empty: Verbatim(nil, nil, facts)} }

// Verbatim returns what the function Verbatim does, and forgets all other pods.
func (c *Counter) Verbatim(node *v1.Node, pods []*v1.Pod) *State {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.empty == nil {
		c.empty = Verbatim(nil, nil, Facts{})
	}
	if node == nil || !c.empty.isSameKubelet(node) {
		c.empty, c.known, c.order = Verbatim(node, nil, c.empty.stated), map[*v1.Pod]*remembered{}, nil
	}
	c.round++
	next, residents := *c.empty, make([]*resident, len(pods))
	for i, pod := range pods {
		entry := c.known[pod]
		if entry == nil {
			entry = &remembered{resident: next.measure(pod)}
			c.known[pod], c.order = entry, append(c.order, entry)
		}
		entry.round, residents[i] = c.round, entry.resident
	}
	c.order = slices.DeleteFunc(c.order, func(entry *remembered) bool {
		if entry.round != c.round {
			delete(c.known, entry.pod)
		}
		return entry.round != c.round
	})
	if node != nil {
		next.node, next.offers = node, offersOf(node)
	}
	next.count(residents)
	return &next
}
