package recorder

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

func replica(seen time.Time) *v1.Pod {
	p := pod("replica")
	p.OwnerReferences = []metav1.OwnerReference{{UID: "replicaset", Controller: new(true)}}
	p.Annotations = map[string]string{kubetypes.ConfigFirstSeenAnnotationKey: seen.Format(time.RFC3339Nano)}
	return p
}

func TestThrottleTellsALoopFromPodsLostAtOnce(t *testing.T) {
	const maxBatch = 64
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	var loops throttle
	// want refuses count pods, one after another, and checks how many are recorded.
	want := func(what string, recorded, count int, reason string, next func() *v1.Pod) {
		t.Helper()
		got := 0
		for range count {
			now = now.Add(time.Millisecond)
			if loops.allows(next(), reason, now) {
				got++
			}
		}
		if got != recorded {
			t.Errorf("%s: %d of %d are recorded, want %d", what, got, count, recorded)
		}
	}
	replacement := func() *v1.Pod { return replica(now) }
	together := func() func() *v1.Pod {
		seen := now
		return func() *v1.Pod { return replica(seen) }
	}

	loops = throttle{maxBatch: maxBatch}
	want("lost at once", 40, 40, "OutOfcpu", together())
	want("their replacements", loopBurst, 500, "OutOfcpu", replacement)
	want("another reason", 1+loopBurst, 500, "NodePorts", replacement)
	want("no controller", 100, 100, "OutOfcpu", func() *v1.Pod { return pod("bare") })
	want("running pods", 200, 200, "OutOfcpu", func() *v1.Pod {
		p := replica(now)
		p.Status.Phase = v1.PodRunning
		return p
	})
	want("a loop that goes on for 25 minutes", 2, 25, "OutOfcpu", func() *v1.Pod {
		now = now.Add(time.Minute)
		return replica(now)
	})
	now = now.Add(loopInterval)
	want("lost at once, after a loop has ended", 40, 40, "OutOfcpu", together())

	loops = throttle{maxBatch: maxBatch}
	want("a loop's backlog at a restart", maxBatch+loopBurst, 500, "OutOfcpu", together())
}
