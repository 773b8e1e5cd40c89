package snapshot

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
)

// dropMessages takes from a trimmed copy the free text that no answer reads.
// Anything may write there, and may repeat a log or a command.
func dropMessages(o objects.Object) {
	switch o := o.(type) {
	case *v1.Event:
		if !objects.KeepsMessage(o) {
			o.Message = ""
		}
	case *v1.Pod:
		o.Status.Conditions = slices.Clone(o.Status.Conditions)
		for i, c := range o.Status.Conditions {
			if c.Type != v1.PodScheduled && c.Type != v1.PodResizePending && c.Type != v1.DisruptionTarget {
				o.Status.Conditions[i].Message = ""
			}
		}
	case *v1.Node:
		o.Status.Conditions = slices.Clone(o.Status.Conditions)
		for i, c := range o.Status.Conditions {
			if c.Type != v1.NodeReady {
				o.Status.Conditions[i].Message = ""
			}
		}
	}
}
