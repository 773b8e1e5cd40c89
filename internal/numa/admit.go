package numa

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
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
	if !in.Any() && !slices.ContainsFunc(state.Assignments, func(held Assignment) bool { return held.Pod == req.Pod.UID }) {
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
		return "the alpha feature gate PodLevelResourceManagers"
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
	placements []Assignment // of the first attempt that admitted
	refusals   []*Refusal
	doubt      *Undetermined
	after      []holdings
	seen       map[string]bool // what tells the entries of after apart
	unfinished bool
	guessed    []v1.ResourceName // resources whose NUMA nodes had to be guessed
}

func (s *search) explore() {
	budget := max(maxAttempts>>max(s.nodes.size()-defaultAllowedNUMA, 0), 8)
	for origin, before := range s.state.possibilities() {
		var path choices
		for more := true; more; more = path.advance() {
			if budget--; budget < 0 {
				s.unfinished = true
				return
			}
			a := s.newAttempt(s.req, before)
			stop := a.run(s.state, s.in, &path)
			s.record(a, stop, origin, len(path.taken) > 0)
			if s.doubt != nil || s.admitted && len(s.refusals) > 0 {
				return
			}
		}
	}
}

func (s *search) record(a *attempt, stop *halt, origin int, oneOfMany bool) {
	for _, book := range a.plugins {
		if book.guessed && !slices.Contains(s.guessed, book.resource) {
			s.guessed = append(s.guessed, book.resource)
		}
	}
	switch {
	case stop == nil && !s.admitted:
		s.admitted, s.placements = true, a.placements()
	case stop == nil:
	case stop.doubt != nil:
		s.doubt = stop.doubt
		return
	case !slices.ContainsFunc(s.refusals, func(r *Refusal) bool { return r.Message == stop.refusal.Message }):
		s.refusals = append(s.refusals, stop.refusal)
	}
	if oneOfMany {
		key := fmt.Sprint(origin)
		if stop == nil {
			key += a.landing()
		}
		if s.seen[key] {
			return
		}
		s.seen[key] = true
	}
	switch {
	case stop == nil:
		s.after = append(s.after, a.after())
	case s.req.Resize:
		s.after = append(s.after, a.before)
	default:
		// Handing out and taking back can leave a NUMA node in another memory group than it was.
		s.after = append(s.after, a.after().without(func(held Assignment) bool { return held.Pod == s.req.Pod.UID }))
	}
}

// landing describes the pod's placement as far as later pods can tell.
func (a *attempt) landing() string {
	var text strings.Builder
	for _, own := range a.own {
		fmt.Fprint(&text, "|", own.CPUs, own.Memory)
		for _, book := range a.plugins {
			fmt.Fprint(&text, book.knownNodes(own.Devices[book.resource]))
		}
	}
	return text.String()
}

func (s *search) result() Result {
	incomplete := s.unfinished || s.state.untracked
	// Best effort refuses devices by their number alone, wherever they are.
	placeMatters := s.in.CPU || s.in.Memory || s.in.Devices && s.in.Topology && s.policies.TopologyPolicy != topologyBestEffort
	switch {
	case s.doubt != nil:
		return Result{State: s.state, Undetermined: s.doubt}
	case len(s.refusals) > 1, s.admitted && len(s.refusals) > 0, incomplete && placeMatters:
		return Result{State: s.state, Undetermined: s.disagreement(incomplete)}
	}
	result := Result{State: s.state.holding(s.after[:min(len(s.after), maxPossibilities)])}
	result.State.untracked = s.state.untracked || s.admitted && (s.unfinished || len(s.after) > maxPossibilities)
	if s.admitted {
		result.Placements, result.PlacementVaries = s.placements, incomplete || len(s.after) > 1
	} else {
		result.Refusal = s.refusals[0]
	}
	return result
}

func (s *search) disagreement(incomplete bool) *Undetermined {
	u := &Undetermined{Refusals: s.refusals, AlwaysRefused: !s.admitted && !incomplete}
	verb := "depends"
	if len(s.refusals) == 0 || len(s.refusals) == 1 && !s.admitted {
		verb = "may depend"
	}
	if len(s.guessed) > 0 {
		u.Cause = CauseUnknownDeviceNodes
		u.Detail = fmt.Sprintf("the outcome %s on the NUMA nodes of the devices of %s, which are not known", verb, s.guessed[0])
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

// choices is a path through a tree of decisions. Running an attempt again after each advance visits every leaf.
type choices struct {
	taken []choice
	next  int
}

type choice struct{ picked, options int }

// among returns a number below n.
func (c *choices) among(n int) int {
	if n <= 1 {
		return 0
	}
	if c.next == len(c.taken) {
		c.taken = append(c.taken, choice{options: n})
	}
	c.next++
	return c.taken[c.next-1].picked
}

func (c *choices) advance() bool {
	c.next = 0
	for len(c.taken) > 0 {
		last := &c.taken[len(c.taken)-1]
		if last.picked++; last.picked < last.options {
			return true
		}
		c.taken = c.taken[:len(c.taken)-1]
	}
	return false
}
