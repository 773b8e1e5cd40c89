package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/nodefit/nodefit/internal/source/files/fleettest"
)

const fleetManifest = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: probe}
spec:
  replicas: 10
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec:
      containers:
      - {name: app, resources: {requests: {cpu: 10m, memory: 16Mi}}}
`

func saveManifest(b *testing.B) string {
	name := filepath.Join(b.TempDir(), "deployment.yaml")
	writeFile(b, name, fleetManifest)
	return name
}

// BenchmarkFleet runs whole commands on dumps of 30 pods a node, beside
// apimachinery merely decoding the smaller one. The larger would take it tens of
// gigabytes.
func BenchmarkFleet(b *testing.B) {
	for _, pods := range []int{15_000, 150_000} {
		for _, format := range fleettest.Formats {
			b.Run(fmt.Sprintf("pods=%d/%s", pods, format), func(b *testing.B) {
				dump := fleettest.Fleet{Nodes: pods / 30, Pods: pods}.Save(b, format)
				for _, args := range [][]string{{"check", "-f", saveManifest(b)}, {"preflight"}} {
					b.Run(args[0], func(b *testing.B) {
						defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
						measure(b, func() {
							root := newRoot("nodefit")
							root.SetArgs(append(args, "--state", dump, "-o", "json"))
							root.SetOut(io.Discard)
							if err := root.ExecuteContext(b.Context()); err != nil {
								b.Fatal(err)
							}
						})
					})
				}
				if pods == 15_000 {
					b.Run("apimachinery", func(b *testing.B) { measure(b, func() { fleettest.DecodeWithAPIMachinery(b, dump) }) })
				}
			})
		}
	}
}

// measure also reports the most memory that the process held from the system.
func measure(b *testing.B, work func()) {
	b.ReportAllocs()
	debug.FreeOSMemory()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		var most uint64
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for ticks := time.Tick(2 * time.Millisecond); ; {
			metrics.Read(samples)
			most = max(most, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-ticks:
			case <-done:
				peak <- most
				return
			}
		}
	}()
	for b.Loop() {
		work()
	}
	close(done)
	b.ReportMetric(float64(<-peak>>20), "peak-MiB")
}
