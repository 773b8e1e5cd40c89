package lifecycle_test

import (
	"testing"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

func TestAPreparedStateAllocatesNextToNothing(t *testing.T) {
	pipeline, newcomer := lifecycle.New(), podtest.Newcomer("1")
	for _, count := range []int{10, 110, 1000} {
		node, pods := podtest.MixedNode(count)
		state := nodestate.New(node, pods, nodestate.Facts{})
		var d lifecycle.Decision
		if got := testing.AllocsPerRun(10, func() { d = pipeline.Admit(newcomer, state) }); got > 2 || d.Verdict != lifecycle.Admit {
			t.Errorf("%d pods: %v allocations for %s", count, got, d)
		}
	}
}

func TestAnyGenerationIsAsCheap(t *testing.T) {
	node, pods := podtest.MixedNode(110)
	allocations := func(generation int64) float64 {
		for _, pod := range pods {
			pod.Generation = generation
		}
		return testing.AllocsPerRun(10, func() { nodestate.New(node, pods, nodestate.Facts{}) })
	}
	if none, first, later := allocations(0), allocations(1), allocations(2); none > first || later > first {
		t.Errorf("generations 0, 1 and 2 take %v, %v and %v allocations", none, first, later)
	}
}
