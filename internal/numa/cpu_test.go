package numa

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/nodestate"
)

func asResize(_ *State, req *Request) { req.Resize = true }

func withPodLevelResources(_ *State, req *Request) {
	req.Pod.Spec.Resources = &v1.ResourceRequirements{Limits: v1.ResourceList{v1.ResourceCPU: resource.MustParse("4")}}
}

func withStatus(_ *State, req *Request) {
	req.Pod.Status.ContainerStatuses = []v1.ContainerStatus{{Name: "app", AllocatedResources: v1.ResourceList{v1.ResourceCPU: resource.MustParse("4")}}}
}

func holding(cpus ...int) func(*State, *Request) {
	return func(s *State, _ *Request) {
		s.Assignments = []nodestate.Assignment{{Pod: "other", Container: "app", CPUs: cpus}}
	}
}

func TestCPUs(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "fuller socket first", policies: "static", pod: "app cpu=3", want: "app cpu=2-4"},
		{name: "whole node first", policies: "static", pod: "app cpu=10", want: "app cpu=2-3,8-15"},
		{name: "half a core is filled up", policies: "static", earlier: []string{"app cpu=1"}, pod: "app cpu=3", want: "app cpu=3-5"},
		{name: "a fraction is shared", policies: "static", pod: "app cpu=1500m", want: "admitted"},
		{
			name: "burstable is shared", policies: "static Static", pod: "app cpu=99", want: "admitted",
			adjust: func(_ *State, req *Request) { req.QOS = v1.PodQOSBurstable },
		},
		{name: "shortage", policies: "static", pod: "app cpu=15", want: unexpected("not enough cpus available to satisfy request: requested=15, available=14")},
		{
			name: "shortage counts what is left after the aligned part", policies: "best-effort static", pod: "app cpu=15",
			want: unexpected("not enough cpus available to satisfy request: requested=1, available=0"),
		},
		{name: "init CPUs are reused", policies: "static", pod: "init cpu=14; app cpu=2", want: "init cpu=2-15; app cpu=2-3"},
		{
			name: "sidecar CPUs are not", policies: "static", pod: "sidecar cpu=14; app cpu=2",
			want: unexpected("not enough cpus available to satisfy request: requested=2, available=0"),
		},
		{
			name: "odd count", policies: "static full-pcpus-only", pod: "app cpu=3",
			want: "SMTAlignmentError: SMT Alignment Error: requested 3 cpus not multiple cpus per core = 2",
		},
		{name: "one cache", policies: "static prefer-align-cpus-by-uncorecache", pod: "app cpu=4", want: "app cpu=4-7"},
		{name: "spread", policies: "static distribute-cpus-across-numa", pod: "app cpu=10", want: "app cpu=2-6,8-12"},
		{name: "spread whole cores", policies: "static distribute-cpus-across-numa full-pcpus-only", pod: "app cpu=10", want: "app cpu=2-5,8-13"},
		{name: "alpha option", policies: "static align-by-socket", pod: "app cpu=2", want: "NotModelled: the alpha CPU manager option align-by-socket is not modelled"},
		{name: "alpha option, shared CPUs", policies: "static align-by-socket", pod: "app cpu=100m", want: "admitted"},
		{
			name: "checkpoint of another machine", policies: "static", adjust: holding(15, 16), pod: "app cpu=2",
			want: `InconsistentState: container "app" of pod "other" holds CPUs 15-16, which are not all online`,
		},
	})
}

func TestCPUsByVersion(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "own CPUs are kept", policies: "static full-pcpus-only", earlier: []string{"app cpu=8"}, again: true, pod: "app cpu=8", want: "app cpu=8-15"},
		{
			name: "own CPUs fail the SMT check", policies: "static full-pcpus-only", behaviours: Behaviours{SMTCheckBeforeReuse: true},
			earlier: []string{"app cpu=8"}, again: true, pod: "app cpu=8",
			want: "SMTAlignmentError: SMT Alignment Error: not enough free physical CPUs: available physical CPUs = 6, requested CPUs = 8, CPUs per core = 2",
		},
		{name: "resize keeps CPUs", policies: "restricted static", earlier: []string{"app cpu=2"}, again: true, adjust: asResize, pod: "app cpu=4", want: "app cpu=2-3"},
		{
			name: "resize is aligned anew", policies: "restricted static", behaviours: Behaviours{ResizeAllocates: true},
			earlier: []string{"app cpu=2"}, again: true, adjust: asResize, pod: "app cpu=4", want: misaligned,
		},
		{name: "count from the spec", policies: "static", adjust: withStatus, pod: "app cpu=2", want: "app cpu=2-3"},
		{name: "count from the status", policies: "static", behaviours: Behaviours{RequestsFromStatus: true}, adjust: withStatus, pod: "app cpu=2", want: "app cpu=2-5"},
		{name: "pod-level resources are skipped", policies: "static Static", adjust: withPodLevelResources, pod: "app cpu=2", want: "admitted"},
		{name: "pod-level resources are ignored", policies: "static", behaviours: Behaviours{PinsPodLevelPods: true}, adjust: withPodLevelResources, pod: "app cpu=2", want: "app cpu=2-3"},
		{
			name: "pod-level managers", policies: "static", behaviours: Behaviours{PodLevelResourceManagers: true}, adjust: withPodLevelResources, pod: "app",
			want: "NotModelled: the feature gate PodLevelResourceManagers is not modelled",
		},
		{name: "pod-level managers, ordinary pod", policies: "static", behaviours: Behaviours{PodLevelResourceManagers: true}, pod: "app cpu=2", want: "app cpu=2-3"},
	})
}

func TestReservedCPUsFromCount(t *testing.T) {
	m, err := New(new(machineOf(2)), Policies{CPUPolicy: cpuStatic, ReservedCPUCount: 3}, Behaviours{})
	if err != nil {
		t.Fatal(err)
	}
	if got := m.View(State{})[0].ReservedCPUs.String(); got != "0-2" {
		t.Errorf("reserved %s, want 0-2", got)
	}
}

// With one thread offline the kubelet takes a core to have one thread, and a half-used core to be free.
func TestCPUGivenTwice(t *testing.T) {
	machine := machineOf(1)
	machine.CPUs = machine.CPUs[:7]
	m := managersOf(t, machine, "static", Behaviours{})
	held := State{Assignments: []nodestate.Assignment{{Pod: "other", Container: "app", CPUs: []int{2}}}}
	result := m.Admit(held, requestOf("new", "app cpu=2"))
	if got := summary(result); got != "app cpu=2-3" {
		t.Fatalf("got %s", got)
	}
	released := result.State.Without(func(a nodestate.Assignment) bool { return a.Pod == "new" })
	if got := summary(m.Admit(released, requestOf("next", "app cpu=5"))); got != "app cpu=2-6" {
		t.Errorf("CPU 2 should be free again although it is held, but got %s", got)
	}
}

func TestOverwritten(t *testing.T) {
	items := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for k, want := range map[int][]int{3: {0, 1, 2}, 4: {0, 1, 2, 7}, 5: {0, 1, 2, 3, 4}, 7: {0, 1, 2, 3, 4, 6, 7}} {
		if got := (spreader{}).overwritten(items, items[:k], false); !slices.Equal(got, want) {
			t.Errorf("the first choice of %d ends up as %v, want %v", k, got, want)
		}
	}
}

// The overwritten choice can name a NUMA node that lacks its share.
func TestSpreadOverTheWrongNodes(t *testing.T) {
	machine := machineOf(8)
	for i := range machine.CPUs {
		machine.CPUs[i].Socket, machine.CPUs[i].Core = i/16, i/2
	}
	for _, test := range []struct {
		free       [8]int
		pod        string
		keepsShare bool
		want       string
	}{
		{[8]int{4, 2, 4, 3, 7, 2, 1, 8}, "app cpu=20", false, "app cpu=4,14,20,29,33-39,46,55-62"},
		{[8]int{4, 2, 4, 3, 7, 2, 1, 8}, "app cpu=20", true, unexpected("accounting error, not enough CPUs allocated, remaining: 2")},
		{[8]int{3, 6, 1, 8, 4, 3, 4, 4}, "app cpu=27", false, "KubeletFault: the kubelet would loop for ever in distribute-cpus-across-numa"},
	} {
		m := managersOf(t, machine, "static "+optionSpreadNodes, Behaviours{SpreadKeepsShare: test.keepsShare})
		held := m.cpus.list(m.cpus.where(func(cpu int) bool { return cpu%8 < 8-test.free[cpu/8] }))
		state := State{Assignments: []nodestate.Assignment{{Pod: "other", Container: "app", CPUs: held}}}
		if got := summary(m.Admit(state, requestOf("new", test.pod))); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}
