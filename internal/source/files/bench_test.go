package files_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/nodefit/nodefit/internal/source/files"
	"github.com/nodefit/nodefit/internal/source/files/fleettest"
)

var formats = []struct {
	name  string
	write func(fleettest.Fleet, io.Writer) error
}{{"json", fleettest.Fleet.WriteJSON}, {"yaml", fleettest.Fleet.WriteYAML}}

// BenchmarkState reads dumps of 30 pods a node. apimachinery would need tens of
// gigabytes for the larger one.
func BenchmarkState(b *testing.B) {
	for _, pods := range []int{15_000, 150_000} {
		for _, format := range formats {
			b.Run(fmt.Sprintf("pods=%d/%s", pods, format.name), func(b *testing.B) {
				path := writeFleet(b, fleettest.Fleet{Nodes: pods / 30, Pods: pods}, format.write)
				b.Run("nodefit", func(b *testing.B) {
					measure(b, pods, func() []*v1.Pod {
						set, _, err := files.Reader{}.State(b.Context(), path)
						if err != nil {
							b.Fatal(err)
						}
						return set.Pods
					})
				})
				if pods == 15_000 {
					b.Run("apimachinery", func(b *testing.B) {
						measure(b, pods, func() []*v1.Pod { return podsOf(decodeWithAPIMachinery(b, path)) })
					})
				}
			})
		}
	}
}

func writeFleet(tb testing.TB, fleet fleettest.Fleet, write func(fleettest.Fleet, io.Writer) error) string {
	tb.Helper()
	f, err := os.Create(filepath.Join(tb.TempDir(), "dump"))
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	if err := write(fleet, f); err != nil {
		tb.Fatal(err)
	}
	return f.Name()
}

// decodeWithAPIMachinery decodes a List and then its items.
func decodeWithAPIMachinery(tb testing.TB, path string) []k8sruntime.Object {
	tb.Helper()
	scheme := k8sruntime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		tb.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	var list v1.List
	if _, _, err := decoder.Decode(data, nil, &list); err != nil {
		tb.Fatal(err)
	}
	items := make([]k8sruntime.Object, len(list.Items))
	for i, item := range list.Items {
		if items[i], _, err = decoder.Decode(item.Raw, nil, nil); err != nil {
			tb.Fatal(err)
		}
	}
	return items
}

func podsOf(items []k8sruntime.Object) (pods []*v1.Pod) {
	for _, item := range items {
		if pod, ok := item.(*v1.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods
}

// measure reports, beside time and allocations, the most memory that the
// process held from the system, and the heap that the pods keep alive.
func measure(b *testing.B, want int, read func() []*v1.Pod) {
	b.ReportAllocs()
	debug.FreeOSMemory()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		var most uint64
		for ticks := time.Tick(2 * time.Millisecond); ; {
			most = max(most, metric("/memory/classes/total:bytes")-metric("/memory/classes/heap/released:bytes"))
			select {
			case <-ticks:
			case <-done:
				peak <- most
				return
			}
		}
	}()
	var pods []*v1.Pod
	for b.Loop() {
		if pods = read(); len(pods) != want {
			b.Fatalf("read %d pods, want %d", len(pods), want)
		}
	}
	close(done)
	b.ReportMetric(float64(<-peak>>20), "peak-MiB")
	runtime.GC()
	b.ReportMetric(float64(metric("/gc/heap/live:bytes")>>20), "live-MiB")
	runtime.KeepAlive(pods)
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
