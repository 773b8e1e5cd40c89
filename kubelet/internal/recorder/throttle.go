package recorder

import (
	"time"

	"golang.org/x/time/rate"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"

	"github.com/nodefit/nodefit/internal/footprint"
)

const (
	loopBurst    = 10
	loopInterval = 10 * time.Minute
	// maxSeries bounds the memory that the throttle takes.
	maxSeries = 1000
)

// throttle keeps a controller that loops from crowding out all other records,
// and from keeping the disk busy. A loop is made of replacements, so a pod that
// has run, or that was here before the first refusal, is no part of one.
type throttle struct {
	// maxBatch bounds the pods that have not run and pass for no replacement,
	// since a restart in the middle of a loop finds its backlog all at once.
	maxBatch int
	series   map[cause]*series
}

type cause struct {
	controller types.UID
	reason     string
}

// series is a run of refusals for one cause, with no pause as long as loopInterval.
type series struct {
	first, last  time.Time
	batch        int
	replacements *rate.Limiter
}

func (t *throttle) allows(pod *v1.Pod, reason string, now time.Time) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || footprint.HasStarted(pod) {
		return true
	}
	s := t.seriesOf(cause{owner.UID, reason}, now)
	if s.batch < t.maxBatch && arrivedBy(pod, s.first) {
		s.batch++
		return true
	}
	return s.replacements.AllowN(now, 1)
}

func (t *throttle) seriesOf(c cause, now time.Time) *series {
	s := t.series[c]
	if s == nil || now.Sub(s.last) >= loopInterval {
		if t.series == nil || len(t.series) >= maxSeries {
			t.series = map[cause]*series{}
		}
		s = &series{first: now, replacements: rate.NewLimiter(rate.Every(loopInterval), loopBurst)}
		t.series[c] = s
	}
	s.last = now
	return s
}

// arrivedBy goes by the kubelet's own stamp, as the API server's clock may differ.
func arrivedBy(pod *v1.Pod, deadline time.Time) bool {
	seen, err := time.Parse(time.RFC3339Nano, pod.Annotations[kubetypes.ConfigFirstSeenAnnotationKey])
	return err == nil && !seen.After(deadline)
}
