package numa

import (
	"fmt"
	"maps"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// memoryKind is what the machine has of ordinary memory, or of one size of huge page.
type memoryKind struct {
	nodes                 nodeSet // those that know this kind at all
	reserved, allocatable perNode
}

// accounts are the memory manager's books, by NUMA node. A missing entry is an unused node.
type accounts map[int]nodestate.MemoryAccount

func cloneAccounts(from map[int]nodestate.MemoryAccount) accounts {
	clone := maps.Clone(from)
	for id, account := range clone {
		account.Used = maps.Clone(account.Used)
		clone[id] = account
	}
	return clone
}

// accountsOf returns books that the caller may write in.
func (m *Managers) accountsOf(h holdings) accounts {
	if len(h.memory) > 0 {
		return cloneAccounts(h.memory)
	}
	books := accounts{}
	for _, held := range h.assignments {
		for _, block := range held.Memory {
			if kind := m.memory[block.Resource]; kind != nil {
				books.charge(block, kind)
			}
		}
	}
	return books
}

func spanned(block nodestate.MemoryBlock) nodeSet { return nodesOf(block.NUMANodes...) }

// charge fills the block's nodes from the lowest up, and makes them one group.
func (books accounts) charge(block nodestate.MemoryBlock, kind *memoryKind) {
	rest := block.Bytes
	for id := range spanned(block).all() {
		account := books[id]
		if account.Used == nil {
			account.Used = map[v1.ResourceName]int64{}
		}
		part := max(min(rest, kind.allocatable[id]-account.Used[block.Resource]), 0)
		account.Used[block.Resource] += part
		account.Blocks++
		account.Group = spanned(block).ids()
		books[id], rest = account, rest-part
	}
}

// release empties the block's nodes from the lowest up, whichever of them it was charged to.
func (books accounts) release(block nodestate.MemoryBlock) {
	rest := block.Bytes
	for id := range spanned(block).all() {
		account, open := books[id]
		if !open {
			continue
		}
		if part := min(rest, account.Used[block.Resource]); part > 0 && account.Used != nil {
			account.Used[block.Resource] -= part
			rest -= part
		}
		if account.Blocks--; account.Blocks == 0 {
			account.Group = []int{id}
		}
		books[id] = account
	}
}

func (books accounts) free(name v1.ResourceName, kind *memoryKind) *perNode {
	free := kind.allocatable
	for id := range kind.nodes.all() {
		free[id] = max(free[id]-books[id].Used[name], 0)
	}
	return &free
}

// groupRule tests the rule on spanning: a NUMA node in use can only be used again with the very same nodes.
func (books accounts) groupRule() func(nodeSet) bool {
	var inUse nodeSet
	var groups [maxNodes]nodeSet
	for id, account := range books {
		if one := nodesOf(id); one != 0 && account.Blocks > 0 {
			inUse, groups[id] = inUse|one, nodesOf(account.Group...)
		}
	}
	return func(nodes nodeSet) bool {
		for id := range (nodes & inUse).all() {
			if groups[id] != nodes {
				return false
			}
		}
		return true
	}
}

// groupObstacle words the rule on spanning, if it forbids the narrowest set that has room.
func (books accounts) groupObstacle(h hints) string {
	h.allowed = func(nodeSet) bool { return true }
	wanted := h.among.narrowest(h.fits)
	for id := range wanted.all() {
		switch group := nodesOf(books[id].Group...); {
		case books[id].Blocks == 0 || group == wanted:
		case group.size() == 1:
			return fmt.Sprintf("NUMA node %d holds memory pinned to it alone, so no memory may span nodes %s", id, wanted)
		default:
			return fmt.Sprintf("NUMA node %d holds memory that spans nodes %s, so more memory there must span the same nodes", id, group)
		}
	}
	return ""
}
