package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/note"
)

// checkWhole looks for what every object has. YAML that was cut short is still YAML.
func checkWhole(o objects.Object) error {
	if o.GetName() == "" {
		return errors.New("metadata.name: missing: was the file cut short?")
	}
	pod, ok := o.(*v1.Pod)
	if !ok {
		return nil
	}
	if len(pod.Spec.Containers) == 0 {
		return errors.New("spec.containers: missing: was the file cut short?")
	}
	for c := range footprint.Containers(&pod.Spec) {
		for _, amounts := range [...]v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
			for name := range footprint.Scalars(amounts) {
				if strings.ContainsFunc(string(name), unicode.IsSpace) {
					return fmt.Errorf("container %.63q: %.80q is no resource name: is the line indented with no-break spaces?", c.Name, name)
				}
			}
		}
	}
	return nil
}

var podPhases = []v1.PodPhase{v1.PodPending, v1.PodRunning, v1.PodSucceeded, v1.PodFailed, v1.PodUnknown}

// lack returns what an object of the state lacks that it should have, or a zero Note.
func lack(o objects.Object) note.Note {
	stored := o.GetResourceVersion() != ""
	switch o := o.(type) {
	case *v1.Pod:
		switch phase := o.Status.Phase; {
		case !slices.Contains(podPhases, phase) && (stored || phase != ""):
			return note.Newf(note.CutShort, "status.phase: missing or unknown: was the file cut short?")
		case o.Spec.NodeName == "" && (phase == "" || footprint.HasStarted(o)) && !footprint.IsFinished(o):
			return note.Newf(note.NoNodeName, "spec.nodeName: missing, so the pod counts on no node")
		}
	case *v1.Node:
		if len(o.Status.Allocatable) == 0 && len(o.Status.Capacity) == 0 {
			return note.Newf(note.CutShort, "status.allocatable: missing: was the file cut short?")
		}
	}
	return note.Note{}
}

// bearing returns the only node whose answers an object of the state can change,
// or "" for any. It reports false if the object changes none.
func bearing(o objects.Object) (node string, bears bool) {
	switch o := o.(type) {
	case *v1.Pod:
		return o.Spec.NodeName, !footprint.IsFinished(o)
	case *v1.Node:
		return o.Name, true
	}
	return "", !isHistory(o.GetObjectKind().GroupVersionKind().Kind)
}

// isHistory reports whether objects of a kind, in the state, say only who made
// the pods and what befell them.
func isHistory(kind string) bool {
	k := objects.KindNamed(kind)
	return kind == "Event" || k != nil && k.Role == objects.Workload
}
