package explain

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// meaning is what a kind of refusal proves by itself.
type meaning struct {
	cause Cause
	text  string
}

var meanings = map[Kind]meaning{
	KindAffinity:         {Mismatch, "the kubelet's copy of the Node did not match the pod's nodeSelector or required node affinity"},
	KindNodeName:         {Mismatch, "the pod's spec.nodeName was not the name of the kubelet's Node"},
	KindHostPort:         {NoRoom, "another pod's spec reserved one of its host ports; the kubelet does not look at real sockets"},
	KindTaint:            {Mismatch, "the node had a NoExecute taint that the pod does not tolerate"},
	KindShutdown:         {NodeCondition, "the node was shutting down, when the kubelet refuses even critical pods"},
	KindSysctl:           {KubeletOnlyRule, "the scheduler does not look at spec.securityContext.sysctls; the kubelet allows safe ones and those in its allowedUnsafeSysctls, and none that the pod shares with the host"},
	KindAppArmor:         {KubeletOnlyRule, "the pod asks for an AppArmor profile, which the scheduler does not look at; the host must have AppArmor enabled, and a Localhost profile a name"},
	KindOS:               {KubeletOnlyRule, "the scheduler looks at neither spec.os.name nor the pod's own kubernetes.io/os label; only a nodeSelector keeps it off nodes of another OS"},
	KindFeature:          {KubeletOnlyRule, "the pod uses a feature that this kubelet's featureGates or its container runtime lack"},
	KindWorkloadCapacity: {KubeletOnlyRule, "the kubelet runs with --enforce-workload-capacity, and its Node lacked the pod's workload resource"},
	KindNodeInfo:         {NodeCondition, "the kubelet could neither fetch its Node nor make one up"},
	KindVolumeLimit:      {NoRoom, "the pod was admitted, and then the CSI driver had no attachment slot left for its volumes"},
	KindTopology:         {NUMARule, "the topology manager's policy (restricted or single-numa-node) found no NUMA nodes with all the CPUs, memory and devices that the pod needs; a plain shortage of one looks the same"},
	KindSMT:              {NUMARule, "the CPU manager's option full-pcpus-only hands out whole cores only"},
	KindSharedPool:       {KubeletOnlyRule, "the containers with exclusive shares take all of the pod-level budget, which leaves none for the others"},
	KindExclusiveCPUs:    {NoRoom, "the static CPU manager had too few CPUs left to give exclusively"},
	KindPinnedMemory:     {NUMARule, "the static memory manager found no NUMA nodes to pin the pod's memory or huge pages to"},
	KindTooFewDevices:    {DevicePlugin, "the device manager had too few free, healthy devices"},
	KindUnhealthyDevices: {DevicePlugin, "the device plugin was not registered, or its devices were unhealthy"},
	KindDevicesChanged:   {KubeletOnlyRule, "the device checkpoint holds another number of devices for this container than its spec asks"},
	KindPluginError:      {DevicePlugin, "a resource manager passed on an error that is not one of its own, usually a device plugin's; that plugin's log has the rest"},
	KindPreemptionFailed: {NoRoom, "the pod is critical and did not fit, and killing every pod that it may preempt would not have made room"},
	KindResizeInfeasible: {KubeletOnlyRule, "this kubelet cannot make such a resize, whatever else runs on the node"},
	KindPreempted:        {Preemption, "the pod was not refused: it was running, and the kubelet killed it to make room for a static pod or one of system priority"},
	KindEviction:         {Eviction, "this is a real eviction and no refusal: the pod was running, and the kubelet stopped it because of what was in use rather than requested"},
	KindShutdownKill:     {Eviction, "this is no refusal: the pod was running, and the kubelet stopped it because the node was shutting down"},
}

func (q *inquiry) byKind() {
	if m, ok := meanings[q.refusal.Kind]; q.refusal.Kind == KindPluginError {
		q.say(Likely, m.cause, "%s", m.text)
	} else if ok {
		q.restate(m.cause, "%s", m.text)
	}
	switch q.refusal.Kind {
	case KindShortage:
		q.shortage()
	case KindAffinity:
		q.affinity()
	case KindHostPort:
		q.hostPort()
	case KindTaint:
		q.taint()
	case KindPressure:
		q.pressure()
	case KindTopology, KindSMT, KindExclusiveCPUs, KindPinnedMemory, KindTooFewDevices, KindUnhealthyDevices:
		q.managers()
		q.devicePlugin()
	case KindPluginError:
		q.devicePlugin()
	case KindPreempted:
		q.preempted()
	case KindAmbiguous, KindOther:
		q.undecoded()
	default:
		q.quoteEvidence()
	}
}

// quoteEvidence gives every finding behind the refusal, and reports whether there is one.
func (q *inquiry) quoteEvidence() bool {
	d, when := q.evidence()
	if q.finding(d) == nil {
		return false
	}
	for _, f := range d.Findings {
		if f.Reason == q.refusal.Reason {
			q.quote(f, when, "")
		}
	}
	return true
}

// otherFindings gives the refusals that the kubelet's first one hides.
func (q *inquiry) otherFindings() {
	if q.now == nil || q.replacedHere() {
		return
	}
	for _, f := range q.now.Findings {
		// A failed preemption only repeats the shortages.
		if f.Reason != q.refusal.Reason && f.Check != lifecycle.PreemptionCheck {
			q.quote(f, "now", ", for "+f.Reason)
		}
	}
}

func (q *inquiry) quote(f predicates.Finding, when, what string) {
	if f.Severity != predicates.Rejection || f.Evidence == nil {
		return
	}
	text := f.Evidence.String()
	if detail, ok := f.Evidence.(predicates.Note); ok && detail.Field != "" {
		text = detail.Field + ": " + text
	}
	certainty := Proved
	if when == "now" && q.assumption(f.Check) != "" {
		certainty = Likely
	}
	q.say(certainty, "", "%s%s: %s", when, what, text)
}

func (q *inquiry) undecoded() {
	switch q.refusal.Reason {
	case reasonEvicted:
		q.say(Unknown, "", "Evicted is the reason both for a refusal under node pressure and for a real eviction, and only the kubelet's message tells which")
	case reasonUnexpected:
		q.say(Unknown, "", "%s covers unhealthy devices, too few devices, too few exclusive CPUs, the memory manager and failed preemption, and only the kubelet's message tells which", reasonUnexpected)
	default:
		q.say(Unknown, "", "what the message means: no kubelet that nodefit knows words a refusal like this")
	}
	q.quoteEvidence()
	if q.object == nil {
		q.wantState()
	}
	q.wantJournal()
}

func (q *inquiry) affinity() {
	mismatch := q.quoteEvidence()
	switch matchesNow := q.now != nil && q.finding(q.now) == nil; {
	case matchesNow:
		q.say(Likely, NodeChanged, "the Node matches now, so a label has changed since or the kubelet's copy was stale; the pod selects by %s", words.Some(selectedLabels(q.object), listed))
		fallthrough
	case !mismatch:
		if q.start != nil {
			q.say(Likely, KubeletRestart, "a kubelet that has just started may judge by a Node that lacks the labels which others add")
		}
	case q.ran != "":
		q.say(q.ran, NodeChanged, "the node matched when the pod was first admitted, so a label has changed; that harms no running pod until the kubelet restarts")
	case q.scheduled():
		q.say(Likely, NodeChanged, "a scheduler found that the node matched, so a label has changed")
	}
}

func selectedLabels(pod *v1.Pod) []string {
	keys := slices.Collect(maps.Keys(pod.Spec.NodeSelector))
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
				keys = append(keys, r.Key)
			}
		}
	}
	if len(keys) == 0 {
		return []string{"no label"}
	}
	return slices.Compact(sortedNames(keys))
}

func (q *inquiry) taint() {
	switch tainted := q.quoteEvidence(); {
	case q.now != nil && q.finding(q.now) == nil:
		q.say(Proved, NodeChanged, "the Node has no such taint now")
	case tainted && q.scheduled():
		q.say(Likely, NodeChanged, "a scheduler honours such taints, so it came after the pod was bound")
	}
}

func (q *inquiry) hostPort() {
	d, when := q.evidence()
	if f := q.finding(d); f != nil {
		if conflict, ok := f.Evidence.(predicates.PortConflict); ok && q.portHolder(conflict, when) {
			return
		}
	}
	if q.object == nil || !q.knowsHolders() {
		q.say(Unknown, "", "which pod held the port: %s", q.missing())
		return
	}
	var deleted []departure
	for d := range goneAfter(q.today.deleted, q.at, q.pod) {
		if d.like != nil && clash(q.object, d.like) != "" {
			deleted = append(deleted, d)
			break
		}
	}
	for _, d := range q.today.around(q.at, q.pod, deleted...) {
		if port := clash(q.object, d.like); port != "" {
			q.say(Likely, StillHeld, "%s was held by %s (%s)", port, d.ref, d.role(q.at))
			return
		}
	}
	q.holderUnknown = true
	q.say(Unknown, "", "which pod held the port then: none in the input did, so it may have been deleted")
	q.wantRecord()
}

// portHolder reports whether the holder can have been there at the refusal.
func (q *inquiry) portHolder(conflict predicates.PortConflict, when string) bool {
	holder := conflict.Holder.Pod
	if why := q.since(holder); when == "then" && why != "" {
		q.say(Proved, StillHeld, "then: %s (%s)", conflict, why)
		return true
	}
	q.say(Proved, "", "%s: %s", when, conflict)
	if q.today != nil && q.today.hiddenStatic(holder, q.at) {
		q.say(Likely, StaticPod, "%s is static and had no mirror pod yet, so the scheduler could not see it", footprint.Name(holder))
		return true
	}
	return when == "then" || q.at.IsZero() || arrival(holder).Sub(q.at) <= clockSlack
}

// clash returns a host port of pod that other, which may be nil, reserves too.
func clash(pod, other *v1.Pod) string {
	if other == nil {
		return ""
	}
	for _, wanted := range footprint.HostPorts(pod) {
		for _, held := range footprint.HostPorts(other) {
			if footprint.PortsClash(wanted, held) {
				return words.Port(*wanted)
			}
		}
	}
	return ""
}

func (q *inquiry) pressure() {
	conditions := q.refusal.Figures.Conditions
	q.restate(NodeCondition, "despite the word Evicted, this is a refusal at admission: the node had %s", strings.Join(conditions, " and "))
	if !q.quoteEvidence() && q.now != nil {
		q.say(Proved, "", "the Node reports no pressure that would refuse the pod now")
	}
}

func (q *inquiry) preempted() {
	if q.preemptor != "" {
		q.say(Proved, "", "the kubelet's log says that it made room for %s", q.preemptor)
		return
	}
	var arrivals []string
	for _, pod := range q.history.podsOn[q.node] {
		if at := q.ended(); footprint.IsCritical(pod) && !q.pod.mayBe(refOf(pod)) && arrival(pod).Sub(at).Abs() <= lingering {
			arrivals = append(arrivals, footprint.Name(pod))
		}
	}
	if len(arrivals) > 0 {
		q.say(Likely, "", "it made room for a critical pod that arrived at that time: %s", words.Some(arrivals, listed))
	} else {
		q.say(Unknown, "", "for which pod; the kubelet logs that at -v=2")
	}
	q.wantJournal()
}
