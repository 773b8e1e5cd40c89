package recorder

import (
	"time"

	"golang.org/x/time/rate"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	loopBurst    = 10
	loopInterval = 10 * time.Minute
	// maxLoops bounds the memory that the throttle takes.
	maxLoops = 1000
)

// throttle keeps a controller that loops from crowding out all other records,
// and from keeping the disk busy.
type throttle struct{ limiters map[loop]*rate.Limiter }

type loop struct {
	controller types.UID
	reason     string
}

func (t *throttle) allows(pod *v1.Pod, reason string) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return true
	}
	if t.limiters == nil || len(t.limiters) >= maxLoops {
		t.limiters = map[loop]*rate.Limiter{}
	}
	key := loop{owner.UID, reason}
	if t.limiters[key] == nil {
		t.limiters[key] = rate.NewLimiter(rate.Every(loopInterval), loopBurst)
	}
	return t.limiters[key].Allow()
}
