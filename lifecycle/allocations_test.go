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

func TestUsualPodsCostNoAllocation(t *testing.T) {
	node, pods := podtest.MixedNode(110)
	for generation := range int64(3) {
		for _, pod := range pods {
			pod.Generation = generation
		}
		// The seven pods with a device take some each.
		if got := testing.AllocsPerRun(10, func() { nodestate.New(node, pods, nodestate.Facts{}) }); got > 55 {
			t.Errorf("generation %d: %v allocations", generation, got)
		}
	}
}
