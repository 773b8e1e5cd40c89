package numa

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// The reasons that the managers give.
const (
	ReasonTopologyAffinity = "TopologyAffinityError"
	ReasonSMTAlignment     = "SMTAlignmentError"
	ReasonUnexpected       = "UnexpectedAdmissionError"
)

// Request is one pod put to the managers.
type Request struct {
	Pod    *v1.Pod // its UID tells which assignments are its own
	QOS    v1.PodQOSClass
	Resize bool
	// Running names the containers that a restarted kubelet found running. Until it has heard from all its pod sources
	// it lets them keep their devices, whatever the state of the plugin.
	Running []string
	// Admitted says that the kubelet is known to have admitted the pod, which rules out the cases where it would not. The
	// result is a refusal only if no case is left.
	Admitted bool
	// UniformPlugins takes each plugin to report a NUMA node for all its devices or for none, as nearly all do. The cases
	// in which it reports them come first.
	UniformPlugins bool
}

// Result is the managers' answer. The pod is admitted if Refusal and Undetermined are both nil.
type Result struct {
	Refusal      *Refusal
	Undetermined *Undetermined
	// Placements says what an admitted pod's containers are given, init containers first. Containers that get nothing
	// are left out. Device IDs are one choice among equals.
	Placements []nodestate.Assignment
	// PlacementVaries means that the pod is admitted in any case, but may land on other NUMA nodes.
	PlacementVaries bool
	// State is the state afterwards. A refused pod holds nothing in it, unless only its resize was refused.
	State State
}

// Refusal is the kubelet's rejection and the figures behind it.
type Refusal struct {
	Reason, Message string
	// OtherMessages may be given in place of Message, when several plugins object: the kubelet asks them in map order.
	OtherMessages []string
	// Container could not be placed. It is empty if the pod was aligned as a whole.
	Container string
	// Demands are the resources that had to be placed together. If none is Short, each fits by itself, but not on the
	// same NUMA nodes as the rest.
	Demands []Demand
	// Earlier is what the pod's containers before that one were given.
	Earlier []nodestate.Assignment
	// Rule says which setting or circumstance refuses the pod, other than the topology policy or a plain shortage.
	Rule string
	// Bug describes the kubelet's fault, if the refusal comes from one.
	Bug string
}

// Demand is a request for one resource, in CPUs, bytes or devices, beside what there was to give.
type Demand struct {
	Resource v1.ResourceName
	Asked    int64
	// Free is what each NUMA node could give, with what init containers hand on. It is nil if that is not known.
	Free map[int]int64
	// FreeInAll also counts devices that are on no known NUMA node.
	FreeInAll int64
	// Short means that this request could not be met even by itself.
	Short bool
	// WouldFit is the largest request, up to Asked, that could be met by itself.
	WouldFit int64
	// Width is how many NUMA nodes the topology policy lets the request span, and 0 if it sets no limit.
	Width int
	// FitsOn are the NUMA nodes of all placements of that width which meet the request.
	FitsOn []int
	// TiedTo are NUMA nodes that the placement had to include, to reuse what init containers were given there.
	TiedTo []int
	// Held is what the container has from an earlier admission.
	Held int64
}

// Cause is why an answer is undetermined.
type Cause string

// The causes.
const (
	CauseNotModelled        Cause = "NotModelled"        // an option or gate, or too many NUMA nodes
	CauseDevicePick         Cause = "DevicePick"         // it depends on which devices the kubelet takes
	CauseUnknownDeviceNodes Cause = "UnknownDeviceNodes" // it depends on where devices are
	CauseInconsistentState  Cause = "InconsistentState"  // the assignments do not match the machine
	CauseKubeletFault       Cause = "KubeletFault"       // the kubelet would crash or hang
)

// Undetermined says why there is no one answer.
type Undetermined struct {
	Cause Cause
	// Detail is a sentence for people. It names the option, gate or resource.
	Detail string
	// Refusals are the different refusals that the kubelet may give, where devices decide.
	Refusals []*Refusal
	// AlwaysRefused means that the pod is refused in any case, and only the reason or message is open.
	AlwaysRefused bool
	// RefusedByCount means the same for a search that was cut short: there is too little wherever the devices are, but
	// the message may be missing from Refusals.
	RefusedByCount bool
}

// Refused reports whether only the words of the refusal are open.
func (u *Undetermined) Refused() bool {
	return len(u.Refusals) > 0 && (u.AlwaysRefused || u.RefusedByCount)
}

// failure is why an attempt did not admit the pod. One of its fields is set.
type failure struct {
	refusal *Refusal
	doubt   *Undetermined
}

func refuse(reason, message string, demands []Demand) *failure {
	return &failure{refusal: &Refusal{Reason: reason, Message: message, Demands: demands}}
}

// by names the rule behind a refusal.
func (f *failure) by(rule string) *failure {
	f.refusal.Rule = rule
	return f
}

// allocationFailed is the kubelet's wording for a manager's error that has no reason of its own.
func allocationFailed(cause string, demands []Demand) *failure {
	return refuse(ReasonUnexpected, "Allocate failed due to "+cause+", which is unexpected", demands)
}

// outOf is a manager's refusal for want of a resource.
func (m *Managers) outOf(name v1.ResourceName, cause string, demands []Demand) *failure {
	if m.behaviours.NamesShortages {
		return refuse("OutOf"+string(name), cause, demands)
	}
	return allocationFailed(cause, demands)
}

func doubt(cause Cause, detail string) *failure {
	return &failure{doubt: &Undetermined{Cause: cause, Detail: detail}}
}

func tooManyNodes(nodes nodeSet) *failure {
	return doubt(CauseNotModelled, fmt.Sprintf("hints over %d NUMA nodes are not modelled; the limit is %d", nodes.size(), maxHintNodes))
}
