// Package paired times two contenders in turns, so that a machine whose speed
// drifts slows both alike.
package paired

import (
	"testing"
	"time"
)

// turn is long enough for caches and the garbage collector to settle.
const turn = 50 * time.Millisecond

// Benchmark reports each one's time for a call, and how many times faster ours is.
func Benchmark(b *testing.B, peer, ours func()) {
	var spent [2]time.Duration
	var calls [2]float64
	for b.Loop() {
		for i, call := range [2]func(){peer, ours} {
			start := time.Now()
			// Batches grow, so that reading the clock costs next to nothing.
			for batch := 1; time.Since(start) < turn; batch += 1 + batch/8 {
				for range batch {
					call()
				}
				calls[i] += float64(batch)
			}
			spent[i] += time.Since(start)
		}
	}
	peerTime, ourTime := float64(spent[0])/calls[0], float64(spent[1])/calls[1]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peerTime, "peer-ns")
	b.ReportMetric(ourTime, "our-ns")
	b.ReportMetric(peerTime/ourTime, "times")
}
