package explain

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
)

// podRef names a pod as far as a source does. Any part may be empty.
type podRef struct {
	namespace, name string
	uid             types.UID
}

func refOf(pod *v1.Pod) podRef { return podRef{pod.Namespace, pod.Name, pod.UID} }

func refNamed(name string) podRef {
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return podRef{namespace: namespace, name: name}
	}
	return podRef{name: name}
}

func (r podRef) String() string {
	if r.namespace == "" || r.name == "" {
		return r.name
	}
	return r.namespace + "/" + r.name
}

// mayBe reports whether nothing that both know tells the pods apart.
func (r podRef) mayBe(other podRef) bool {
	return r.name == other.name && agree(r.namespace, other.namespace) && agree(r.uid, other.uid)
}

func agree[S ~string](a, b S) bool { return a == "" || b == "" || a == b }

// generatedSuffix is what controllers add to a name: random letters without
// vowels, or an ordinal, perhaps after the stamp of a CronJob's run.
var generatedSuffix = regexp.MustCompile(`(?:` + runStamp + `(?:-\d+)?)?-(?:[bcdfghj-np-tv-xz24-9]{5}|\d+)$`)

// family is the name that the pod shares with its controller's other pods.
func (r podRef) family() string {
	return r.namespace + "/" + generatedSuffix.ReplaceAllString(r.name, "-*")
}

// happening is an Event, or a log line that tells the same.
type happening struct {
	// pod is zero for one that concerns the node.
	pod             podRef
	node            string
	reason, message string
	// at may be on a clock of the text's own: see onCalendar.
	at time.Time
}

// The reasons of Events that bear on a refusal.
const (
	eventStarting  = "Starting"
	eventRebooted  = "Rebooted"
	eventScheduled = "Scheduled"
	eventStarted   = "Started"
	eventKilling   = "Killing"
)

// onCalendar is false for klog headers and the ages in tables, which give no
// year or zone. Such times can be compared only with others of the same text.
func onCalendar(t time.Time) bool { return t.Year() > 1970 }

func happeningOf(event *v1.Event) happening {
	h := happening{reason: event.Reason, message: event.Message, node: event.Source.Host}
	h.at = cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.FirstTimestamp.Time, event.CreationTimestamp.Time)
	if event.Series != nil {
		h.at = cmp.Or(event.Series.LastObservedTime.Time, h.at)
	}
	if event.ReportingController == "kubelet" {
		h.node = cmp.Or(h.node, event.ReportingInstance)
	}
	switch object := event.InvolvedObject; object.Kind {
	case "Pod":
		h.pod = podRef{object.Namespace, object.Name, object.UID}
	case "Node":
		h.node = object.Name
	}
	return h
}

func (h happening) isKubeletStart() bool {
	// kube-proxy reports "Starting" for the Node too.
	return h.pod.name == "" && (h.reason == eventRebooted || h.reason == eventStarting && strings.Contains(h.message, "kubelet"))
}

// assignedNode returns the node that a Scheduled event names, or "".
func (h happening) assignedNode() string {
	if i := strings.LastIndex(h.message, " to "); h.reason == eventScheduled && i >= 0 {
		return h.message[i+len(" to "):]
	}
	return ""
}

// sighting is one report of a refusal.
type sighting struct {
	pod         podRef
	node, owner string
	refusal     Refusal
	resize      bool
	at          time.Time
	// roughTime says that at is the pod's start time, which is the time of the
	// refusal only if the pod never ran.
	roughTime bool
	// preemptor is the critical pod that this one was killed for, if known.
	preemptor string
}

// isOf reports whether a pod with the sighting's name is the one refused. Names
// come back, a StatefulSet's at once, and the later pod may have another spec.
func (s sighting) isOf(pod *v1.Pod) bool {
	if s.pod.uid != "" && pod.UID != "" {
		return true
	}
	own, refused := sightingIn(pod)
	switch created := pod.CreationTimestamp.Time; {
	case refused && agree(own.refusal.Reason, s.refusal.Reason):
		return true
	case onCalendar(s.at) && !created.IsZero():
		return created.Sub(s.at) <= clockSlack
	}
	return s.resize || pod.Status.Phase != v1.PodRunning && !footprint.IsFinished(pod)
}

// sighting returns the refusal that a happening reports, if it does.
func (h happening) sighting() (sighting, bool) {
	s := sighting{pod: h.pod, node: h.node, at: h.at}
	if h.reason == "ResizeDeferred" || h.reason == "ResizeInfeasible" {
		s.refusal, s.resize = decodeResizeEvent(h.message), true
		return s, true
	}
	if _, known := byReason(h.reason); !known {
		return s, false
	}
	s.refusal, _ = decode(h.reason, h.message)
	return s, true
}

// decodeResizeEvent reads "Pod resize REASON: {..., "error": MESSAGE}".
func decodeResizeEvent(message string) Refusal {
	head, details, _ := strings.Cut(message, ": ")
	var summary struct {
		Error string `json:"error"`
	}
	if json.Unmarshal([]byte(details), &summary) != nil {
		summary.Error = details
	}
	refusal, _ := decode(strings.TrimPrefix(head, "Pod resize "), summary.Error)
	return refusal
}

// sightingIn returns the refusal that a pod's status reports, if it does.
func sightingIn(pod *v1.Pod) (s sighting, ok bool) {
	s = sighting{pod: refOf(pod), node: pod.Spec.NodeName}
	if footprint.IsFinished(pod) {
		s.refusal, ok = decode(pod.Status.Reason, pod.Status.Message)
		if start := pod.Status.StartTime; start != nil && s.refusal.fate() == Rejected {
			s.at, s.roughTime = start.Time, true
		}
		return s, ok
	}
	if pending := footprint.PendingResize(pod); pending != nil {
		s.refusal, _ = decode(pending.Reason, pending.Message)
		s.resize, s.at = true, cmp.Or(pending.LastProbeTime.Time, pending.LastTransitionTime.Time)
		return s, true
	}
	return s, false
}
