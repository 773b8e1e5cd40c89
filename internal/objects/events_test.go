package objects_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
)

func TestKeepsMessage(t *testing.T) {
	for _, c := range []struct {
		kind, reason string
		want         bool
	}{
		{"Pod", "OutOfnvidia.com/gpu", true},
		{"Pod", "Evicted", true},
		{"Pod", "FailedScheduling", true},
		{"Node", "Starting", true},
		{"Pod", "Pulling", false},
		{"Pod", "Failed", false},
		{"Pod", "Unhealthy", false},
		{"Pod", "FailedMount", false},
		{"Pod", "BackOff", false},
		{"Pod", "Starting", false},
		{"Certificate", "Scheduled", false},
	} {
		event := &v1.Event{InvolvedObject: v1.ObjectReference{Kind: c.kind}, Reason: c.reason}
		if got := objects.KeepsMessage(event); got != c.want {
			t.Errorf("%s of a %s: got %t", c.reason, c.kind, got)
		}
	}
}
