package numa

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// placeMatters is false where the managers refuse by numbers alone, as best effort does with devices and most CPUs.
func (s *search) placeMatters() bool {
	if s.in.Memory || s.in.Topology && s.policies.TopologyPolicy != topologyBestEffort {
		return s.in.Any()
	}
	return s.in.CPU && (!s.cpusAreAlike() || s.state.cpuCountVaries)
}

func (s *search) result() Result {
	incomplete := s.unfinished || s.state.untracked
	// The CPU manager's message counts what is missing beyond the NUMA nodes that the devices chose.
	wordsMatter := !s.admitted && s.in.CPU && s.in.Devices && s.in.Topology
	switch {
	case s.doubt != nil:
		return Result{State: s.state, Undetermined: s.doubt}
	case s.req.Admitted && !s.admitted:
		return Result{State: s.state, Refusal: s.ruledOut}
	case len(s.refusals) > 1, s.admitted && len(s.refusals) > 0, incomplete && (s.placeMatters() || wordsMatter) && !s.req.Admitted:
		return Result{State: s.state, Undetermined: s.disagreement(incomplete)}
	}
	result := Result{State: s.state.holding(s.after[:min(len(s.after), maxPossibilities)])}
	result.State.untracked = s.state.untracked || s.admitted && (s.unfinished || len(s.after) > maxPossibilities)
	if s.admitted {
		result.Placements, result.PlacementVaries = s.placements, incomplete || len(s.after) > 1 || s.realigned && len(s.guessed) > 0
	} else {
		result.Refusal = s.refusals[0]
	}
	if result.PlacementVaries {
		result.State.guessed = s.firstGuessed()
		// How many of an init container's CPUs are reused depends on where the next container lands.
		result.State.cpuCountVaries = s.state.cpuCountVaries || slices.ContainsFunc(s.placements, func(a nodestate.Assignment) bool {
			return len(a.CPUs) > 0 && isTransient(s.req.Pod, a.Container)
		})
	}
	return result
}

// firstGuessed names a resource whose NUMA nodes were guessed, for this pod or an earlier one.
func (s *search) firstGuessed() v1.ResourceName {
	if len(s.guessed) > 0 {
		return s.guessed[0]
	}
	return s.state.guessed
}

func (s *search) disagreement(incomplete bool) *Undetermined {
	u := &Undetermined{Refusals: s.refusals, AlwaysRefused: !s.admitted && !incomplete, RefusedByCount: !s.admitted && incomplete && !s.placeMatters()}
	verb := "depends"
	if len(s.refusals) == 0 || len(s.refusals) == 1 && !s.admitted {
		verb = "may depend"
	}
	if guessed := s.firstGuessed(); guessed != "" {
		u.Cause = CauseUnknownDeviceNodes
		u.Detail = fmt.Sprintf("the outcome %s on the NUMA nodes of the devices of %s, which are not known", verb, guessed)
		return u
	}
	u.Cause = CauseDevicePick
	u.Detail = fmt.Sprintf("the outcome %s on which devices the kubelet happens to pick", verb)
	if len(s.state.others) > 0 || s.state.untracked {
		u.Detail += ", for this pod or an earlier one"
	}
	if s.req.Resize {
		u.Detail += ", or still remembers as reusable"
	}
	return u
}
