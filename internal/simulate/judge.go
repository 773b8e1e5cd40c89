package simulate

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/scheduler"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

// judge puts a stored pod to the node's kubelet and, unless left out, to the scheduler.
func (s *Simulator) judge(pod *v1.Pod, node Node) Result {
	r := FromDecision(s.pipeline.Admit(pod, node.Kubelet), node.Kubelet)
	_, nodeUnknown := node.Kubelet.Facts().Unreadable[nodestate.SourceNode]
	if s.options.KubeletOnly || nodeUnknown || footprint.IsStatic(pod) {
		return r
	}
	view := &SchedulerView{Bypassed: pod.Spec.NodeName != "", Objections: scheduler.Filter(pod, node.Scheduler)}
	r.Scheduler = view
	if len(view.Objections) > 0 && !view.Bypassed && r.Verdict != lifecycle.Reject {
		var messages []string
		for _, objection := range view.Objections {
			messages = append(messages, objection.Message)
		}
		r.Verdict, r.RefusedBy, r.Reason, r.Message = lifecycle.Reject, Scheduler, v1.PodReasonUnschedulable, strings.Join(slices.Compact(messages), ", ")
		r.State = node.Kubelet
	}
	r.Findings = append(r.Findings, schedulerFindings(&r, pod, node)...)
	// The scheduler may be of a later release than this kubelet, and ask for more features.
	if r.Verdict == lifecycle.Admit && !view.Bypassed {
		for _, gap := range scheduler.Doubts(pod, node.Scheduler) {
			if !slices.ContainsFunc(r.Findings, func(f predicates.Finding) bool { return f.Code() == gap.Code }) {
				r.addGap(SchedulerCheck, gap, s.options.Accepted)
			}
		}
	}
	return r
}

func schedulerFindings(r *Result, pod *v1.Pod, node Node) (findings []predicates.Finding) {
	view := r.Scheduler
	severity := predicates.Warning
	if r.RefusedBy == Scheduler {
		severity = predicates.Rejection
	}
	var details []string
	for _, objection := range unsaid(view.Objections, r.Kubelet.Findings) {
		details = append(details, objection.Detail)
	}
	if len(details) > 0 {
		findings = append(findings, textFinding(SchedulerCheck, severity, "would not place it here: "+strings.Join(details, "; ")))
	}
	if view.Bypassed {
		return findings
	}
	if r.Loops() {
		findings = append(findings, textFinding(SchedulerCheck, predicates.Warning,
			"would place it here, and the kubelet refuses it: a controller will replace it again and again, piling up Failed pods"))
	}
	if slices.ContainsFunc(view.Objections, isShortage) && scheduler.MayPreempt(pod, node.Scheduler.Pods()) {
		findings = append(findings, textFinding(SchedulerCheck, predicates.Info, "may make room by evicting pods of lower priority, which is not judged"))
	}
	if constraints := scheduler.Unjudged(pod); len(constraints) > 0 {
		findings = append(findings, noted(SchedulerCheck, note.Newf(note.SchedulerRules, "not judged, and taken to be met: %s", words.List(constraints)), note.Accepted{}))
	}
	return findings
}

func isShortage(objection scheduler.Objection) bool {
	_, ok := objection.Evidence.(predicates.Shortage)
	return ok
}

// unsaid returns the objections that the kubelet's findings do not make already.
func unsaid(objections []scheduler.Objection, findings []predicates.Finding) []scheduler.Objection {
	if len(objections) == 0 {
		return nil
	}
	said := map[string]bool{}
	for _, f := range findings {
		if f.Severity == predicates.Rejection && f.Evidence != nil {
			said[f.Evidence.String()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(objections), func(o scheduler.Objection) bool { return o.Evidence != nil && said[o.Evidence.String()] })
}
