package numa

import (
	"math/rand/v2"
	"testing"
)

func TestTopology(t *testing.T) {
	split := []string{"app cpu=4", "app cpu=6"} // leaves 2 CPUs on each node
	runScenarios(t, []scenario{
		{name: "lowest node with room", policies: "single-numa-node static", pod: "app cpu=7", want: "app cpu=8-14"},
		{name: "wider than a node", policies: "single-numa-node static", pod: "app cpu=9", want: misaligned},
		{name: "restricted spans if it must", policies: "restricted static", pod: "app cpu=9", want: "app cpu=2,8-15"},
		{name: "restricted refuses scattered CPUs", policies: "restricted static", earlier: split, pod: "app cpu=4", want: misaligned},
		{name: "best effort takes them", policies: "best-effort static", earlier: split, pod: "app cpu=4", want: "app cpu=6-7,14-15"},
		{name: "containers apart", policies: "restricted static", earlier: split, pod: "app cpu=2; web cpu=2", want: "app cpu=6-7; web cpu=14-15"},
		{name: "pod scope keeps them together", policies: "restricted pod static", earlier: split, pod: "app cpu=2; web cpu=2", want: misaligned},
		{name: "init container ties the node", policies: "single-numa-node static", pod: "init cpu=2; app cpu=8", want: misaligned},
		{name: "pod scope looks ahead", policies: "single-numa-node pod static", pod: "init cpu=2; app cpu=8", want: "init cpu=8-9; app cpu=8-15"},
		{name: "widths differ", policies: "restricted static Static", pod: "app cpu=9", want: misaligned},
		{name: "sixteen nodes", policies: "best-effort static Static", nodes: 16, pod: "app cpu=9", want: "app cpu=2,8-15 memory=1Gi@0-1"},
		{name: "too many nodes", policies: "restricted static", nodes: 21, pod: "app cpu=2", want: "NotModelled: hints over 21 NUMA nodes are not modelled; the limit is 20"},
	})
}

func TestClosestNodes(t *testing.T) {
	machine := machineOf(3)
	for id, row := range [][]int{{10, 30, 12}, {30, 10, 20}, {12, 20, 10}} {
		machine.NUMANodes[id].Distances = row
	}
	for policies, want := range map[string]nodeSet{"restricted static": nodesOf(0, 1), "restricted static " + optionClosest: nodesOf(0, 2)} {
		result := managersOf(t, machine, policies, Behaviours{}).Admit(State{}, requestOf("new", "app cpu=10"))
		if got := nodesOf(result.Placements[0].NUMANodes...); got != want {
			t.Errorf("%s: affinity %s, want %s", policies, got, want)
		}
	}
}

func TestIntersectionsMatchEveryCombination(t *testing.T) {
	random, common := rand.New(rand.NewPCG(1, 2)), nodesOf(0, 2, 3, 6)
	for range 200 {
		var all []hints
		want := map[nodeSet]bool{common: true}
		for range 1 + random.IntN(3) {
			among, offered, next := common|nodesOf(random.IntN(8)), map[nodeSet]bool{}, map[nodeSet]bool{}
			for nodes := range among.subsets() {
				if offered[nodes] = random.IntN(6) == 0; offered[nodes] {
					for earlier := range want {
						next[earlier&nodes] = true
					}
				}
			}
			nothing := func(nodeSet) int64 { return 0 }
			all = append(all, hints{needs: []need{{capacity: nothing, free: nothing}}, among: among, allowed: func(s nodeSet) bool { return offered[s] }})
			want = next
		}
		got := intersections(all, common)
		for nodes := range common.subsets() {
			if reached := got[common.pack(nodes)] != 0; reached != want[nodes] {
				t.Fatalf("nodes %s: reachable is %t, want %t", nodes, reached, want[nodes])
			}
		}
	}
}
