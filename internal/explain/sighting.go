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

// event is an Event, or a log line that tells the same.
type event struct {
	// pod is zero for one that concerns the node.
	pod             podRef
	node            string
	reason, message string
	// at may be on a clock of the text's own: see onCalendar.
	at time.Time
}

// The reasons of Events that bear on a refusal.
const (
	eventStarting      = "Starting"
	eventRebooted      = "Rebooted"
	eventScheduled     = "Scheduled"
	eventUnschedulable = "FailedScheduling"
	eventStarted       = "Started"
	eventKilling       = "Killing"
)

// onCalendar is false for klog headers and the ages in tables, which give no
// year or zone. Such times can be compared only with others of the same text.
func onCalendar(t time.Time) bool { return t.Year() > 1970 }

func eventOf(stored *v1.Event) event {
	e := event{reason: stored.Reason, message: stored.Message, node: stored.Source.Host}
	e.at = cmp.Or(stored.LastTimestamp.Time, stored.EventTime.Time, stored.FirstTimestamp.Time, stored.CreationTimestamp.Time)
	if stored.Series != nil {
		e.at = cmp.Or(stored.Series.LastObservedTime.Time, e.at)
	}
	if stored.ReportingController == "kubelet" {
		e.node = cmp.Or(e.node, stored.ReportingInstance)
	}
	switch object := stored.InvolvedObject; object.Kind {
	case "Pod":
		e.pod = podRef{object.Namespace, object.Name, object.UID}
	case "Node":
		e.node = object.Name
	}
	return e
}

func (e event) isKubeletStart() bool {
	// kube-proxy reports "Starting" for the Node too.
	return e.pod.name == "" && (e.reason == eventRebooted || e.reason == eventStarting && strings.Contains(e.message, "kubelet"))
}

// assignedNode returns the node that a Scheduled event names, or "".
func (e event) assignedNode() string {
	if i := strings.LastIndex(e.message, " to "); e.reason == eventScheduled && i >= 0 {
		return e.message[i+len(" to "):]
	}
	return ""
}

// sighting is one report of a refusal.
type sighting struct {
	pod  podRef
	node string
	// controller is the pod's own, as Kind/name.
	controller string
	refusal    Refusal
	resize     bool
	at         time.Time
	// roughTime says that at is the pod's start time, which is the time of the
	// refusal only if the pod never ran.
	roughTime bool
	// preemptor is the critical pod that this one was killed for, if known.
	preemptor string
	// object is the pod, or nil if only its name is known.
	object *v1.Pod
	// foreign says that this comes from text, which may be about another cluster.
	foreign bool
}

// isOf reports whether a pod with the sighting's name is the one refused. Names
// come back, a StatefulSet's at once, and other clusters have them too.
func (s sighting) isOf(pod *v1.Pod) bool {
	if s.pod.uid != "" && pod.UID != "" {
		return true
	}
	own, refused := sightingIn(pod)
	switch created := pod.CreationTimestamp.Time; {
	case !sameHost(s.node, pod.Spec.NodeName):
		return false
	case refused && agree(own.refusal.Reason, s.refusal.Reason):
		return true
	case s.foreign && (s.node == "" || pod.Spec.NodeName == ""):
		return false
	case onCalendar(s.at) && !created.IsZero():
		return created.Sub(s.at) <= clockSlack
	}
	return s.resize || pod.Status.Phase != v1.PodRunning && !footprint.IsFinished(pod)
}

// sameHost allows for a journal, which gives a host's name without its domain.
func sameHost(host, node string) bool { return agree(host, node) || strings.HasPrefix(node, host+".") }

// sighting returns the refusal that an event reports, if it does.
func (e event) sighting() (sighting, bool) {
	s := sighting{pod: e.pod, node: e.node, at: e.at}
	if e.reason == "ResizeDeferred" || e.reason == "ResizeInfeasible" {
		s.refusal, s.resize = decodeResizeEvent(e.message), true
		return s, true
	}
	if _, known := byReason(e.reason); !known {
		return s, false
	}
	s.refusal, _ = decode(e.reason, e.message)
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
	s = sighting{pod: refOf(pod), node: pod.Spec.NodeName, object: pod}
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
