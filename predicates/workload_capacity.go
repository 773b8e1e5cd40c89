package predicates

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/managed"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// WorkloadCapacity is nodefit's own check. It warns of a pod that requests
// <type>.workload.openshift.io/cores on a node whose capacity or allocatable
// lacks that resource: a stock kubelet runs such a pod with no CPU accounted.
// Where the facts say that the kubelet enforces it, it is EnforcedWorkloadCapacity.
const WorkloadCapacity Stock = "WorkloadCapacity"

var workloadCapacityCheck = Check{Name: WorkloadCapacity.Name(), Applies: concernsWorkloadCapacity,
	Run: func(in Input) []Finding { return checkWorkloadCapacity(in, false) }}

// EnforcedWorkloadCapacity is WorkloadCapacity, but rejects with the reason
// WorkloadCapacityMissing. It still only warns of a static pod, a resize or a
// pod that has started, so that it never takes down what is running.
func EnforcedWorkloadCapacity() Check {
	check := WorkloadCapacity.Check()
	check.Run = func(in Input) []Finding { return checkWorkloadCapacity(in, true) }
	return check
}

func concernsWorkloadCapacity(in Input) bool {
	return in.State.Facts().Partitioned || len(requestedCores(in.Pod)) > 0
}

func checkWorkloadCapacity(in Input, enforce bool) []Finding {
	requested := requestedCores(in.Pod)
	mayReject := in.Operation != Resize && !footprint.IsStatic(in.Pod) && !footprint.HasStarted(in.Pod)
	enforce = mayReject && (enforce || in.State.Facts().EnforcesWorkloadCapacity)
	if gaps := in.unreadable(nodestate.SourceNode); gaps != nil {
		if enforce && len(requested) > 0 {
			return gaps
		}
		return nil
	}
	var findings []Finding
	node := in.State.Node()
	for _, name := range requested {
		lacking := listsLacking(node, name)
		if lacking == "" {
			continue
		}
		text := fmt.Sprintf("requests %s, which is not in the node's %s", name, lacking)
		switch shown := refused(ReasonWorkloadCapacityMissing, "")(in.State); {
		case enforce:
			message := fmt.Sprintf("Node does not advertise the workload resource %s in its %s", name, lacking)
			findings = append(findings, Reject(ReasonWorkloadCapacityMissing, message, Note{Text: text}))
		case mayReject && shown != "":
			findings = append(findings, noted(note.ConfigContradicted, text+"; a stock kubelet would run it, but "+shown, ""))
		default:
			findings = append(findings, Finding{Severity: Warning, Evidence: Note{Text: text + "; a stock kubelet runs the pod with no CPU accounted"}})
		}
	}
	if in.State.Facts().Partitioned {
		for _, err := range managed.ValidateNode(node) {
			findings = append(findings, Finding{Severity: Warning, Evidence: Note{Text: "the Node is invalid: " + err.Error()}})
		}
	}
	return findings
}

// requestedCores returns the workload resources that any container asks for, sorted.
func requestedCores(pod *v1.Pod) []v1.ResourceName {
	var names []v1.ResourceName
	for c := range footprint.Containers(&pod.Spec) {
		for name := range footprint.Scalars(c.Resources.Requests) {
			if managed.IsCoresResource(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func listsLacking(node *v1.Node, name v1.ResourceName) string {
	_, inCapacity := node.Status.Capacity[name]
	_, inAllocatable := node.Status.Allocatable[name]
	switch {
	case inCapacity && inAllocatable:
		return ""
	case inCapacity:
		return "allocatable"
	case inAllocatable:
		return "capacity"
	}
	return "capacity or allocatable"
}
