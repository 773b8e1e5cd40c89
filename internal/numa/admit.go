package numa

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

const (
	// maxAttempts bounds the search over devices on a small machine. It halves with each NUMA node past eight.
	maxAttempts = 1 << 14
	// maxPossibilities bounds the ways of landing that a state remembers.
	maxPossibilities = 256
)

// Admit answers as the kubelet's managers would. Where the kubelet is free to choose among devices, or their NUMA nodes
// are unknown, it follows every case and answers only if they agree.
func (m *Managers) Admit(state State, req Request) Result {
	in := m.policies.Involved(m.behaviours, req)
	if !in.Any() && !slices.ContainsFunc(state.Assignments, func(held nodestate.Assignment) bool { return held.Pod == req.Pod.UID }) {
		return Result{State: state}
	}
	if name := m.notModelled(req, in); name != "" {
		return Result{State: state, Undetermined: doubt(CauseNotModelled, name+" is not modelled").doubt}
	}
	in.Topology = m.policies.aligns()
	s := search{Managers: m, state: state, req: req, in: in, seen: map[string]bool{}}
	s.explore()
	return s.result()
}

func (m *Managers) notModelled(req Request, in Involved) string {
	if m.behaviours.PodLevelResourceManagers && hasPodLevelResources(req.Pod) && in.NeedsMachine() {
		return "the feature gate PodLevelResourceManagers"
	}
	if m.behaviours.ResizesExclusiveCPUs && in.CPU && req.Resize {
		return "the feature gate InPlacePodVerticalScalingExclusiveCPUs"
	}
	if strategy := m.policies.TopologyOptions[optionStrategy]; m.policies.aligns() && strategy != "" && strategy != "none" {
		return "the alpha topology manager option " + optionStrategy
	}
	for _, option := range []string{optionAlignSocket, optionSpreadCores} {
		if in.CPU && m.cpuOptions[option] {
			return "the alpha CPU manager option " + option
		}
	}
	return ""
}

// search gathers the outcomes of all attempts at one pod.
type search struct {
	*Managers
	state State
	req   Request
	in    Involved

	admitted   bool
	placements []nodestate.Assignment // of the first attempt that admitted
	realigned  bool                   // another attempt admitted it on other NUMA nodes
	refusals   []*Refusal
	ruledOut   *Refusal // one that Request.Admitted rules out
	doubt      *Undetermined
	after      []holdings
	seen       map[string]bool // what tells the entries of after apart
	unfinished bool
	guessed    []v1.ResourceName // resources whose NUMA nodes had to be guessed
}

func (s *search) explore() {
	budget := max(maxAttempts>>max(s.nodes.size()-defaultAllowedNUMA, 0), 8)
	attempts := 0
	for origin, before := range s.state.possibilities() {
		var path choices
		for more := true; more; more = path.advance() {
			if attempts++; attempts > budget || attempts > maxPossibilities && s.decided() {
				s.unfinished = true
				return
			}
			a := s.newAttempt(s.req, before)
			stop := a.run(s.state, s.in, &path)
			if s.req.Admitted && stop != nil && stop.refusal != nil {
				s.ruledOut = stop.refusal
				continue
			}
			s.record(a, stop, origin, len(path.taken) > 0)
			if s.doubt != nil || s.admitted && len(s.refusals) > 0 {
				return
			}
			if s.req.UniformPlugins && s.admitted && slices.ContainsFunc(a.plugins, func(b *deviceBook) bool { return b.spreads > float64(budget) }) {
				// Only a finished search could show that every case admits.
				s.unfinished = true
				return
			}
		}
	}
}

// decided reports whether more attempts could change neither this verdict nor a later pod's.
func (s *search) decided() bool {
	return !s.placeMatters() && (len(s.refusals) > 1 || s.admitted && s.memory == nil && s.cpusAreAlike())
}

func (s *search) record(a *attempt, stop *failure, origin int, oneOfMany bool) {
	for _, book := range a.plugins {
		if book.guessed && !slices.Contains(s.guessed, book.resource) {
			s.guessed = append(s.guessed, book.resource)
		}
	}
	switch {
	case stop == nil && !s.admitted:
		s.admitted, s.placements = true, a.grants()
	case stop == nil:
		s.realigned = s.realigned || !slices.EqualFunc(s.placements, a.placements(), func(x, y nodestate.Assignment) bool { return slices.Equal(x.NUMANodes, y.NUMANodes) })
	case stop.doubt != nil:
		s.doubt = stop.doubt
		return
	case !slices.ContainsFunc(s.refusals, func(r *Refusal) bool { return r.Message == stop.refusal.Message }):
		s.refusals = append(s.refusals, stop.refusal)
	}
	if oneOfMany {
		key := fmt.Sprint(origin)
		if stop == nil || s.req.Resize {
			key += a.landing()
		}
		if s.seen[key] {
			return
		}
		s.seen[key] = true
	}
	switch {
	case stop == nil, s.req.Resize: // a pod whose resize is refused stays, and keeps what it got until then
		s.after = append(s.after, a.after())
	default:
		// Handing out and taking back can leave a NUMA node in another memory group than it was.
		s.after = append(s.after, a.after().without(func(held nodestate.Assignment) bool { return held.Pod == s.req.Pod.UID }))
	}
}

// landing describes the pod's placement as far as later pods can tell.
func (a *attempt) landing() string {
	var text strings.Builder
	for _, own := range a.own {
		fmt.Fprint(&text, "|", own.CPUs, own.Memory)
		for _, book := range a.plugins {
			fmt.Fprint(&text, knownNodes(own.Devices[book.resource]))
		}
	}
	return text.String()
}
