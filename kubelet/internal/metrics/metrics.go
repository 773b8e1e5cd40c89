// Package metrics declares what nodefit adds to the kubelet's /metrics.
package metrics

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const subsystem = "kubelet_nodefit"

var (
	// Decisions counts nodefit's own verdicts, whether or not they were enforced.
	Decisions = metrics.NewCounterVec(counter("decisions_total",
		"Verdicts of nodefit. The stock handler decides in shadow mode, and after the verdict unknown."),
		[]string{"mode", "operation", "verdict"})
	// Disagreements counts the pods on which shadow mode found a difference.
	Disagreements = metrics.NewCounter(counter("disagreements_total",
		"Pods that nodefit, in shadow mode, judged otherwise than the stock handler."))
	// Panics counts the panics that were recovered.
	Panics = metrics.NewCounter(counter("panics_total", "Panics in nodefit that were recovered."))
	// Records counts what became of the flight recorder's records.
	Records = metrics.NewCounterVec(counter("rejection_records_total",
		"Records of rejections, by result: written, dropped (the queue was full, or a controller loops) or failed."),
		[]string{"result"})
	// Duration is the latency of a verdict.
	Duration = metrics.NewHistogram(&metrics.HistogramOpts{
		Subsystem: subsystem, Name: "decision_duration_seconds", StabilityLevel: metrics.ALPHA,
		Help:    "Time that nodefit took to judge a pod, without the time to kill preempted pods.",
		Buckets: metrics.ExponentialBuckets(4e-6, 4, 10),
	})
)

// Register adds the metrics to the kubelet's registry. Until then they count nothing.
var Register = sync.OnceFunc(func() {
	legacyregistry.MustRegister(Decisions, Disagreements, Panics, Records, Duration)
})

func counter(name, help string) *metrics.CounterOpts {
	return &metrics.CounterOpts{Subsystem: subsystem, Name: name, Help: help, StabilityLevel: metrics.ALPHA}
}
