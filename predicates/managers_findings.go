package predicates

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

func managerFindings(in Input, result managers.Answer) []Finding {
	switch open := result.Undetermined; {
	case result.Refusal != nil:
		findings := rejectPlacement(in, result.Refusal)
		if in.Operation.isStart() && result.Refusal.Reason == numa.ReasonUnexpected && strings.Contains(result.Refusal.Message, "no healthy devices") {
			findings = append(findings, Finding{Severity: Warning, Evidence: Note{Text: "the pod survives if the device plugin registers before the kubelet gets to it, which is a race"}})
		}
		return findings
	case open != nil && open.Refused():
		return append(rejectPlacement(in, open.Refusals[0]), openOutcome(in, "the pod is refused in any case, but perhaps in other words: ", open))
	case open != nil:
		return []Finding{openOutcome(in, "", open)}
	case len(result.Placements) == 0:
		return nil
	}
	placement := Placement{Assignments: result.Placements, Varies: result.PlacementVaries}
	if in.State.Facts().Checkpoints != nil {
		placement.After = result.After
	}
	return []Finding{{Severity: Info, Evidence: placement}}
}

func openOutcome(in Input, lead string, open *numa.Undetermined) Finding {
	if open.Cause != numa.CauseUnknownDeviceNodes {
		return noted(note.Unmodelled, lead+open.Detail, "")
	}
	devices := in.State.Facts().Checkpoints.Devices // the machine was needed, so there are checkpoints
	for _, pool := range devices {
		if slices.ContainsFunc(pool, func(d nodestate.Device) bool { return d.UnknownNUMA && !d.Unhealthy }) {
			return noted(note.HostUnread, lead+open.Detail+": the kubelet's podresources socket did not answer when the host's files were read", in.fetchHost())
		}
	}
	return noted(note.HostUnread, lead+open.Detail+": the kubelet does not tell them for unhealthy devices", "")
}

func rejectPlacement(in Input, refusal *numa.Refusal) []Finding {
	evidence := Misalignment{Container: refusal.Container, Earlier: refusal.Earlier, Rule: refusal.Rule, Bug: refusal.Bug}
	for _, d := range refusal.Demands {
		evidence.Demands = append(evidence.Demands, Demand{
			Resource: d.Resource, Asked: d.Asked, Free: d.Free, FreeInAll: d.FreeInAll,
			Short: d.Short, WouldFit: d.WouldFit, Width: d.Width, TiedTo: d.TiedTo,
		})
	}
	findings := []Finding{Reject(refusal.Reason, refusal.Message, evidence)}
	if config := in.config(); refusal.Reason == numa.ReasonTopologyAffinity {
		text := "the topology policy is " + config.TopologyManagerPolicy + ", in " + cmp.Or(config.TopologyManagerScope, "container") + " scope"
		findings = append(findings, Finding{Severity: Info, Evidence: Note{Text: text}})
	}
	return findings
}

func withheldCPUs(held managers.Holdings) []Finding {
	var withheld cpuset.CPUSet
	for _, view := range held.Allocators.View(numa.State{WithheldCPUs: held.State.WithheldCPUs}) {
		withheld = withheld.Union(view.WithheldCPUs)
	}
	if withheld.IsEmpty() {
		return nil
	}
	return []Finding{noted(note.CheckpointLag, "CPUs "+withheld.String()+" are in use: cpu_manager_state has them neither in its shared pool nor in an entry", "")}
}

func answerAssumptions(in Input, answer managers.Answer) (assumptions []Finding) {
	if answer.Uniform {
		assumptions = append(assumptions, noted(note.DefaultHost, "each device plugin reports a NUMA node for all its devices or for none", ""))
	}
	if answer.Starting != "" {
		assumptions = append(assumptions, noted(note.CheckpointLag, answer.Starting, ""))
	}
	if answer.Released != "" {
		assumptions = append(assumptions, noted(note.UnlistedPods, answer.Released, in.fetch(nodestate.SourcePods)))
	}
	return assumptions
}
