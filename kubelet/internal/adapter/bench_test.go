package adapter

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/kubelet/internal/paired"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

func mixedWorld(pods int, cpu string) *world {
	w := newWorld()
	w.cached, w.others = podtest.MixedNode(pods)
	w.pod = podtest.Newcomer(cpu)
	return w
}

// admitting returns one admission by a handler, with its metrics and its log line.
// Before each, one of the node's pods is replaced by another copy, as after an update.
func admitting(b *testing.B, w *world, mode Mode, want bool) func() {
	h, ctx, attrs := New(w.collaborators(&effects{}), Options{Mode: mode}), quiet(b), w.attrs()
	attrs.OtherPods = slices.Clone(attrs.OtherPods)
	spares, turn := make([]*v1.Pod, len(attrs.OtherPods)), 0
	for i, pod := range attrs.OtherPods {
		spares[i] = podtest.Received(pod)
	}
	return func() {
		turn = (turn + 1) % len(spares)
		attrs.OtherPods[turn], spares[turn] = spares[turn], attrs.OtherPods[turn]
		if result := h.Admit(ctx, attrs); result.Admit != want {
			b.Fatal(result)
		}
	}
}

// BenchmarkMixedNode times each way to use nodefit beside the stock predicate handler.
// The adapter runs that handler's checks, and the library the whole chain.
func BenchmarkMixedNode(b *testing.B) {
	w, pipeline := mixedWorld(110, "1"), lifecycle.New()
	library := func(b *testing.B, state func() *nodestate.State) {
		paired.Benchmark(b, admitting(b, w, Off, true), func() {
			if d := pipeline.Admit(w.pod, state()); d.Verdict != lifecycle.Admit {
				b.Fatal(d)
			}
		})
	}
	b.Run("adapter/admitted", func(b *testing.B) { paired.Benchmark(b, admitting(b, w, Off, true), admitting(b, w, Enforce, true)) })
	b.Run("adapter/rejected", func(b *testing.B) {
		w := mixedWorld(110, "500")
		paired.Benchmark(b, admitting(b, w, Off, false), admitting(b, w, Enforce, false))
	})
	b.Run("library/uncached", func(b *testing.B) {
		library(b, func() *nodestate.State { return nodestate.New(w.cached, w.others, nodestate.Facts{}) })
	})
	for _, generation := range []int64{0, 2} {
		b.Run(fmt.Sprint("library/uncached,generation=", generation), func(b *testing.B) {
			node, pods := podtest.MixedNode(110)
			for _, pod := range pods {
				pod.Generation, pod.Status.ObservedGeneration = generation, generation
			}
			library(b, func() *nodestate.State { return nodestate.New(node, pods, nodestate.Facts{}) })
		})
	}
	b.Run("library/prepared", func(b *testing.B) {
		prepared := nodestate.New(w.cached, w.others, nodestate.Facts{})
		library(b, func() *nodestate.State { return prepared })
	})
}
