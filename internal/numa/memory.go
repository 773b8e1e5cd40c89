package numa

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// memoryBook is the memory manager's state during an attempt.
type memoryBook struct {
	accounts accounts
	// reusable is what init containers hand on. It serves only a block on exactly the same nodes.
	reusable map[memoryPlace]int64
}

type memoryPlace struct {
	resource v1.ResourceName
	nodes    nodeSet
}

// memoryPrefix starts each of the memory manager's errors.
const memoryPrefix = "[memorymanager] "

// memoryRequest holds bytes of memory and of each size of huge page.
type memoryRequest map[v1.ResourceName]int64

func (a *attempt) openMemoryBook() *failure {
	if a.nodes.size() > maxHintNodes {
		return tooManyNodes(a.nodes)
	}
	for _, held := range a.before.assignments {
		for _, block := range held.Memory {
			if kind := a.memory[block.Resource]; kind == nil || spanned(block) == 0 || !kind.nodes.covers(spanned(block)) {
				return doubt(CauseInconsistentState, fmt.Sprintf("container %q of pod %q holds %q on NUMA nodes %q, which the machine does not have",
					held.Container, held.Pod, block.Resource, spanned(block)))
			}
		}
	}
	a.memoryBook = &memoryBook{accounts: a.accountsOf(a.before), reusable: map[memoryPlace]int64{}}
	return nil
}

// memoryRequest fails if the memory manager cannot read one of the quantities.
func (a *attempt) memoryRequest(container int) (memoryRequest, bool) {
	if container == wholePod {
		return a.podMemoryRequest()
	}
	request := memoryRequest{}
	for name, quantity := range a.requests(container) {
		if isMemory(name) {
			size, ok := memoryBytes(a.req.Pod, quantity)
			if !ok {
				return nil, false
			}
			request[name] = size
		}
	}
	return request, true
}

// podMemoryRequest leaves out a size of huge page that only init containers and sidecars ask for, as kubelets before
// 1.38 do.
func (a *attempt) podMemoryRequest() (memoryRequest, bool) {
	each := make([]memoryRequest, len(a.own))
	for i := range each {
		var ok bool
		if each[i], ok = a.memoryRequest(i); !ok {
			return nil, false
		}
	}
	total, naming := memoryRequest{}, each
	if !a.behaviours.MemoryHintsByContainer {
		naming = each[len(a.req.Pod.Spec.InitContainers):]
	}
	for _, request := range naming {
		for name := range request {
			total[name] = peak(a.req.Pod, func(i int) int64 { return each[i][name] })
		}
	}
	return total, true
}

// memoryHints gives none when the request fits nowhere, so that the topology manager lets it by and allocation fails.
// It follows calculateHints in 1.37.
func (a *attempt) memoryHints(container int) ([]hints, *failure) {
	if a.memoryBook == nil {
		return nil, nil
	}
	request, ok := a.memoryRequest(container)
	if !ok || len(request) == 0 {
		return nil, nil
	}
	for _, own := range a.heldBy(container) {
		if len(own.Memory) > 0 {
			if a.behaviours.MemoryHintsByContainer {
				request, _ = a.memoryRequest(a.numberOf(own)) // it was read as part of the whole
			}
			return heldMemoryHints(own.Memory, request), nil
		}
	}
	h, stop := a.freeMemoryHints(request)
	if stop != nil || h.among.narrowest(h.fits) == 0 {
		return nil, stop
	}
	return []hints{h}, nil
}

// heldMemoryHints prefers exactly the nodes of the blocks, provided that they are what is asked for.
func heldMemoryHints(blocks []nodestate.MemoryBlock, request memoryRequest) []hints {
	if len(blocks) != len(request) {
		return nil
	}
	var all []hints
	for _, block := range blocks {
		if size, asked := request[block.Resource]; !asked || size != block.Bytes {
			return nil
		}
		span := spanned(block)
		// Less than any request, even one for nothing, unless the set has all the block's nodes.
		capacity := func(nodes nodeSet) int64 {
			if nodes.covers(span) {
				return block.Bytes
			}
			return -1
		}
		free := func(nodes nodeSet) int64 { return max(capacity(nodes), 0) }
		all = append(all, hints{
			needs:   []need{{resource: block.Resource, asked: block.Bytes, held: block.Bytes, capacity: capacity, free: free}},
			among:   span,
			allowed: func(nodes nodeSet) bool { return nodes == span },
		})
	}
	return all
}

func (a *attempt) freeMemoryHints(request memoryRequest) (hints, *failure) {
	book := a.memoryBook
	h := hints{among: a.nodes, allowed: book.accounts.groupRule()}
	for _, name := range slices.Sorted(maps.Keys(request)) {
		kind := a.memory[name]
		if kind == nil || kind.nodes != a.nodes {
			return h, doubt(CauseKubeletFault, fmt.Sprintf("the kubelet's memory manager would crash on %q, a page size that the machine does not offer", name))
		}
		free := book.accounts.free(name, kind)
		n := need{resource: name, asked: request[name], capacity: kind.allocatable.within, free: free.within}
		if len(book.reusable) > 0 {
			n.free = func(nodes nodeSet) int64 { return free.within(nodes) + book.reusable[memoryPlace{name, nodes}] }
		}
		h.needs = append(h.needs, n)
	}
	h.obstacle = func() string { return book.accounts.groupObstacle(h) }
	return h, nil
}

// allocateMemory follows the memory manager's staticPolicy.Allocate in 1.37.
func (a *attempt) allocateMemory(container int, chosen affinity) *failure {
	book, own := a.memoryBook, &a.own[container]
	if book == nil {
		return nil
	}
	request, ok := a.memoryRequest(container)
	if len(own.Memory) > 0 && (ok || a.behaviours.MemoryReuseBeforeReading) {
		book.noteReusable(own.Memory, handsOn(a.req.Pod, container))
		return nil
	}
	if !ok {
		return a.unreadableMemory(container)
	}
	nodes, stop := a.placeMemory(request, chosen)
	if stop != nil {
		return stop
	}
	for _, name := range slices.Sorted(maps.Keys(request)) {
		block := nodestate.MemoryBlock{Resource: name, Bytes: request[name], NUMANodes: nodes.ids()}
		own.Memory = append(slices.Clip(own.Memory), block)
		a.takeOverFromInit(container, block)
		block.Bytes = max(block.Bytes-book.reusable[memoryPlace{name, nodes}], 0)
		book.accounts.charge(block, a.memory[name])
	}
	book.noteReusable(own.Memory, handsOn(a.req.Pod, container))
	return nil
}

// placeMemory uses the topology manager's nodes if they have room, and otherwise the narrowest set that includes them.
func (a *attempt) placeMemory(request memoryRequest, chosen affinity) (nodeSet, *failure) {
	h, stop := a.freeMemoryHints(request)
	if stop != nil {
		return 0, stop
	}
	fail := func(cause string, width int) (nodeSet, *failure) {
		return 0, a.outOf(v1.ResourceMemory, memoryPrefix+cause, a.memoryDemands(h, chosen.nodes, width)).by(h.obstacle())
	}
	if chosen.nodes != 0 && a.hasRoom(request, chosen.nodes) {
		// One node is let by even if it belongs to a larger group.
		if chosen.nodes.size() > 1 && !h.allowed(chosen.nodes) && !a.behaviours.MemoryIgnoresGroups {
			return fail("preferred hint violates NUMA node allocation", chosen.nodes.size())
		}
		return chosen.nodes, nil
	}
	nodes := h.among.narrowest(func(nodes nodeSet) bool { return nodes.covers(chosen.nodes) && h.fits(nodes) })
	switch {
	case chosen.nodes == 0 && (nodes == 0 || len(request) == 0):
		return fail("failed to get the default NUMA affinity, no NUMA nodes with enough memory is available", 0)
	case nodes == 0:
		return fail("failed to find NUMA nodes to extend the current topology hint", 0)
	case !chosen.preferred || nodes.size() == h.width():
		return nodes, nil
	case chosen.nodes == 0:
		return fail("failed to find the default preferred hint", h.width())
	}
	return fail("failed to find the extended preferred hint", h.width())
}

// hasRoom does not count what init containers hand on.
func (a *attempt) hasRoom(request memoryRequest, nodes nodeSet) bool {
	for name, size := range request {
		if a.memoryBook.accounts.free(name, a.memory[name]).within(nodes) < size {
			return false
		}
	}
	return true
}

// unreadableMemory refuses a request such as 1.1Gi, and offers the whole number of bytes below it.
func (a *attempt) unreadableMemory(container int) *failure {
	var demands []Demand
	requests := a.requests(container)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		quantity := requests[name]
		if _, ok := memoryBytes(a.req.Pod, quantity); !ok && isMemory(name) && a.memory[name] != nil {
			kind := a.memory[name]
			d := need{resource: name, asked: quantity.Value(), free: a.memoryBook.accounts.free(name, kind).within}.demand(a.nodes)
			d.Short, d.WouldFit = true, min(d.WouldFit, d.Asked-1)
			demands = append(demands, d)
		}
	}
	return allocationFailed(memoryPrefix+"failed to represent quantity as int64", demands).
		by("the memory manager cannot read a request written with a fraction, such as 1.1Gi; write it in whole Mi")
}

func (b *memoryBook) noteReusable(blocks []nodestate.MemoryBlock, handedOn bool) {
	for _, block := range blocks {
		place := memoryPlace{block.Resource, spanned(block)}
		if handedOn {
			b.reusable[place] = max(b.reusable[place], block.Bytes)
		} else if left, found := b.reusable[place]; found {
			b.reusable[place] = max(left-block.Bytes, 0)
		}
	}
}

// takeOverFromInit shrinks earlier init containers' blocks by what the new block reuses, so that no byte is held twice.
func (a *attempt) takeOverFromInit(container int, block nodestate.MemoryBlock) {
	for i := range container {
		if !handsOn(a.req.Pod, i) {
			continue
		}
		blocks := slices.Clone(a.own[i].Memory)
		for j, earlier := range blocks {
			if earlier.Resource == block.Resource && spanned(earlier) == spanned(block) {
				part := min(earlier.Bytes, block.Bytes)
				blocks[j].Bytes -= part
				block.Bytes -= part
			}
		}
		a.own[i].Memory = blocks
	}
}
