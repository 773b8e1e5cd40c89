//go:build linux

package managers

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

// compare checks one of our answers. Only devices may leave it open, and they alone may blur the placement.
func (s *sequence) compare(how string, req numa.Request, got numa.Result, want verdict, sameDevices bool) {
	s.t.Helper()
	fail := func(format string, args ...any) {
		s.t.Helper()
		s.t.Fatalf("%s: %s\n%+v\n%s", how, fmt.Sprintf(format, args...), s.kubelet.node, strings.Join(s.history, "\n"))
	}
	matches := func(r *numa.Refusal) bool {
		return r.Reason == want.Reason && (r.Message == want.Message || slices.Contains(r.OtherMessages, want.Message))
	}
	hasDevices := len(s.kubelet.node.pools) > 0
	switch u := got.Undetermined; {
	case u != nil:
		s.tally.open[how]++
		if !hasDevices || u.RefusedByCount && want.Admit || u.AlwaysRefused && (want.Admit || !slices.ContainsFunc(u.Refusals, matches)) {
			fail("undetermined (%+v), but the kubelet says %+v", *u, want)
		}
	case got.Refusal != nil:
		if !matches(got.Refusal) {
			fail("refused (%+v), but the kubelet says %+v", *got.Refusal, want)
		}
	case !want.Admit:
		fail("admitted, but the kubelet says %+v", want)
	case got.PlacementVaries && !hasDevices:
		fail("the placement varies without devices")
	case !req.Resize && !got.PlacementVaries && sameDevices:
		held := func(state numa.State) []nodestate.Assignment {
			return slices.DeleteFunc(slices.Clone(state.Assignments), func(a nodestate.Assignment) bool { return a.Pod != req.Pod.UID })
		}
		if ours, theirs := s.placement(held(got.State)), s.placement(held(s.kubelet.state())); ours != theirs {
			fail("placed\n%sbut the kubelet\n%s", ours, theirs)
		}
		if ours, theirs := accounts(got.State), accounts(s.kubelet.state()); ours != theirs {
			fail("memory accounts are\n%sbut the kubelet's\n%s", ours, theirs)
		}
	}
}

// placement names devices by their NUMA nodes, since the kubelet picks among equals at random. Under the topology
// policy none all are equal.
func (s *sequence) placement(assignments []nodestate.Assignment) string {
	var text strings.Builder
	for _, a := range assignments {
		var parts []string
		for _, block := range a.Memory {
			parts = append(parts, fmt.Sprint(block))
		}
		for _, pool := range s.kubelet.node.pools {
			for _, d := range pool.Devices {
				if s.kubelet.node.policies.TopologyPolicy == "none" {
					d.NUMANodes = nil
				}
				if slices.ContainsFunc(a.Devices[pool.Resource], withID(d.ID)) {
					parts = append(parts, fmt.Sprint(pool.Resource, "@", d.NUMANodes))
				}
			}
		}
		slices.Sort(parts)
		fmt.Fprintf(&text, "  %s: affinity %v, CPUs %v, %v\n", a.Container, a.NUMANodes, a.CPUs, parts)
	}
	return text.String()
}

func accounts(state numa.State) string {
	var text strings.Builder
	for _, id := range slices.Sorted(maps.Keys(state.Memory)) {
		account := state.Memory[id]
		account.Used = maps.Clone(account.Used)
		for name, used := range account.Used {
			if used == 0 {
				delete(account.Used, name)
			}
		}
		if account.Blocks > 0 || len(account.Used) > 0 {
			fmt.Fprintf(&text, "  %d: %+v\n", id, account)
		}
	}
	return text.String()
}

// tally counts what the generator reached.
type tally struct {
	steps, placed int
	outcomes      map[string]int
	open          map[string]int // undetermined answers, by how we were asked
}

var numbers = regexp.MustCompile(`[0-9]+`)

func newTally() *tally { return &tally{outcomes: map[string]int{}, open: map[string]int{}} }

func (t *tally) add(want verdict, got numa.Result) {
	t.steps++
	if len(got.Placements) > 0 {
		t.placed++
	}
	if want.Admit {
		t.outcomes["admitted"]++
	} else {
		t.outcomes[numbers.ReplaceAllString(want.Message, "N")]++
	}
}

// require fails unless a fair share of pods was placed and the kubelet gave each of the messages.
func (t *tally) require(test *testing.T, messages ...string) {
	test.Helper()
	test.Logf("%d admissions, %d placed, undetermined: %v", t.steps, t.placed, t.open)
	outcomes := slices.Sorted(maps.Keys(t.outcomes))
	for _, outcome := range outcomes {
		test.Logf("%7d  %s", t.outcomes[outcome], outcome)
	}
	if t.placed*5 < t.steps {
		test.Errorf("only %d of %d pods were placed", t.placed, t.steps)
	}
	for _, message := range messages {
		if !slices.ContainsFunc(outcomes, func(outcome string) bool { return strings.Contains(outcome, message) }) {
			test.Errorf("the kubelet never said %q", message)
		}
	}
}
