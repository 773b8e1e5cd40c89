package footprint

import (
	v1 "k8s.io/api/core/v1"
)

// tally is an exact running total. It allocates only for resources other than
// CPU, memory and ephemeral storage.
type tally struct {
	cpu, memory, storage nanos
	others               []namedNanos
}

type namedNanos struct {
	name  v1.ResourceName
	nanos nanos
}

func (t *tally) slot(name v1.ResourceName) *nanos {
	switch name {
	case v1.ResourceCPU:
		return &t.cpu
	case v1.ResourceMemory:
		return &t.memory
	case v1.ResourceEphemeralStorage:
		return &t.storage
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

func (t *tally) addList(list v1.ResourceList) {
	// Most lists hold just CPU and memory, and two lookups beat a map iterator.
	unread := len(list)
	if unread == 0 {
		return
	}
	if q, ok := list[v1.ResourceCPU]; ok {
		t.cpu = t.cpu.plus(nanosAt(&q))
		unread--
	}
	if q, ok := list[v1.ResourceMemory]; ok {
		t.memory = t.memory.plus(nanosAt(&q))
		unread--
	}
	if unread == 0 {
		return
	}
	for name, q := range list {
		if name != v1.ResourceCPU && name != v1.ResourceMemory {
			t.addOne(name, nanosOf(q))
		}
	}
}

func (t *tally) add(u *tally) {
	t.cpu, t.memory, t.storage = t.cpu.plus(u.cpu), t.memory.plus(u.memory), t.storage.plus(u.storage)
	for _, o := range u.others {
		t.addOne(o.name, o.nanos)
	}
}

// raiseTo keeps the larger amount of each resource.
func (t *tally) raiseTo(u *tally) {
	t.cpu, t.memory, t.storage = t.cpu.atLeast(u.cpu), t.memory.atLeast(u.memory), t.storage.atLeast(u.storage)
	for _, o := range u.others {
		slot := t.slot(o.name)
		*slot = slot.atLeast(o.nanos)
	}
}

func (t *tally) raiseToList(list v1.ResourceList) {
	cpu, hasCPU := list[v1.ResourceCPU]
	memory, hasMemory := list[v1.ResourceMemory]
	if hasCPU && hasMemory && len(list) == 2 {
		t.cpu, t.memory = t.cpu.atLeast(nanosAt(&cpu)), t.memory.atLeast(nanosAt(&memory))
		return
	}
	var u tally
	u.addList(list)
	t.raiseTo(&u)
}

func (t *tally) rounded() Amounts {
	a := Amounts{
		CPU:     t.cpu.roundUp(nanosPerMilli),
		Memory:  t.memory.roundUp(nanosPerUnit),
		Storage: t.storage.roundUp(nanosPerUnit),
	}
	for _, o := range t.others {
		a.addScalar(scalar{o.name, o.nanos.roundUp(nanosPerUnit)})
	}
	return a
}

// peak is the most that a pod's containers need at any one time: all app
// containers and sidecars together, or one init container beside the sidecars
// that started before it.
func peak(spec *v1.PodSpec, requestsOf func(c *v1.Container, transient bool) tally) tally {
	var running, initPeak tally
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		transient := !IsSidecar(c)
		requests := requestsOf(c, transient)
		if transient {
			requests.add(&running)
			initPeak.raiseTo(&requests)
		} else {
			running.add(&requests)
		}
	}
	for i := range spec.Containers {
		requests := requestsOf(&spec.Containers[i], false)
		running.add(&requests)
	}
	running.raiseTo(&initPeak)
	return running
}

// addSpec adds the peak of the containers' requests.
func (t *tally) addSpec(spec *v1.PodSpec) {
	if len(spec.InitContainers) > 0 {
		total := peak(spec, specRequests)
		t.add(&total)
		return
	}
	for i := range spec.Containers {
		t.addList(spec.Containers[i].Resources.Requests)
	}
}

func specRequests(c *v1.Container, _ bool) (t tally) {
	t.addList(c.Resources.Requests)
	return t
}
