package numa

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/nodestate"
)

func TestEvidence(t *testing.T) {
	free := func(on0, on1 int64) map[int]int64 { return map[int]int64{0: on0, 1: on1} }
	for _, test := range []struct {
		scenario
		container string
		demands   []Demand
	}{
		{
			scenario{name: "tied by an init container", policies: "single-numa-node static", pod: "init cpu=2; app cpu=8"}, "app",
			[]Demand{{Resource: "cpu", Asked: 8, Free: free(6, 8), FreeInAll: 14, Short: true, WouldFit: 6, Width: 1, TiedTo: []int{0}}},
		},
		{
			scenario{name: "each fits, but apart", policies: "restricted pod static", gpus: "0", pod: "app cpu=8 gpu=1"}, "",
			[]Demand{
				{Resource: gpu, Asked: 1, Free: free(1, 0), FreeInAll: 1, WouldFit: 1, Width: 1, FitsOn: []int{0}},
				{Resource: "cpu", Asked: 8, Free: free(6, 8), FreeInAll: 14, WouldFit: 8, Width: 1, FitsOn: []int{1}},
			},
		},
		{
			scenario{name: "a smaller request may not span", policies: "restricted static", earlier: []string{"app cpu=3", "app cpu=4"}, pod: "app cpu=9"}, "app",
			[]Demand{{Resource: "cpu", Asked: 9, Free: free(3, 4), FreeInAll: 7, Short: true, WouldFit: 4, Width: 2}},
		},
		{
			scenario{name: "whole cores", policies: "static full-pcpus-only", pod: "app cpu=5"}, "app",
			[]Demand{{Resource: "cpu", Asked: 5, Free: free(6, 8), FreeInAll: 14, Short: true, WouldFit: 4}},
		},
		{
			scenario{name: "memory cannot span", policies: "Static", earlier: []string{"app"}, pod: "app memory=9Gi"}, "app",
			[]Demand{{Resource: "memory", Asked: 9 * gib, Free: free(6*gib, 8*gib), FreeInAll: 14 * gib, Short: true, WouldFit: 8 * gib}},
		},
		{
			scenario{name: "memory cannot span the chosen nodes", policies: "restricted Static", earlier: []string{"app"}, pod: "app memory=9Gi"}, "app",
			[]Demand{{Resource: "memory", Asked: 9 * gib, Free: free(6*gib, 8*gib), FreeInAll: 14 * gib, Short: true, WouldFit: 8 * gib}},
		},
		{
			scenario{name: "devices on no node", gpus: "1-", pod: "app gpu=3"}, "app",
			[]Demand{{Resource: gpu, Asked: 3, Free: free(0, 1), FreeInAll: 2, Short: true, WouldFit: 2}},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := test.admit(t)
			if result.Refusal == nil || result.Refusal.Container != test.container {
				t.Fatalf("got %+v, want container %q refused", result.Refusal, test.container)
			}
			if diff := cmp.Diff(test.demands, result.Refusal.Demands); diff != "" {
				t.Errorf("demands (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRules(t *testing.T) {
	stopped := func(s *State, _ *Request) { s.Devices[0].Plugin = PluginStopped }
	for _, s := range []scenario{
		{policies: "static", pod: "app cpu=15"},
		{policies: "static full-pcpus-only", pod: "app cpu=1", want: "full-pcpus-only gives only whole cores of 2 CPUs, so the next count up is 2"},
		{policies: "static full-pcpus-only", pod: "app cpu=15", want: "full-pcpus-only gives only whole cores of 2 CPUs"},
		{policies: "Static", earlier: []string{"app"}, pod: "app memory=9Gi", want: "NUMA node 0 holds memory pinned to it alone, so no memory may span nodes 0-1"},
		{
			policies: "restricted Static", earlier: []string{"app memory=9Gi"}, pod: "app",
			want: "NUMA node 1 holds memory that spans nodes 0-1, so more memory there must span the same nodes",
		},
		{gpus: "0", adjust: stopped, pod: "app gpu=1", want: "the device plugin of example.com/gpu has stopped, or has no healthy device"},
	} {
		if r := s.admit(t); r.Refusal == nil || r.Refusal.Rule != s.want {
			t.Errorf("%s under %q: got %+v, want rule %q", s.pod, s.policies, r.Refusal, s.want)
		}
	}
}

func TestView(t *testing.T) {
	m := managersOf(t, machineOf(2), "single-numa-node static Static", Behaviours{})
	state := admitAll(t, m, State{Devices: gpusOn("x1-")}, "app cpu=2 gpu=1")
	app, idlePages := Holder{"p0", "app"}, MemoryView{Resource: pages, Free: 2 * gib}
	want := []NodeView{
		{
			ID: 0, FreeCPUs: cpuset.New(2, 3, 4, 5, 6, 7), ReservedCPUs: cpuset.New(0, 1),
			Memory:  []MemoryView{idlePages, {Resource: v1.ResourceMemory, Free: 7 * gib, Reserved: gib}},
			Devices: []DeviceView{{Resource: gpu, Device: nodestate.Device{ID: "g0", Unhealthy: true, NUMANodes: []int{0}}}},
		},
		{
			ID: 1, FreeCPUs: cpuset.New(10, 11, 12, 13, 14, 15), HeldCPUs: []HeldCPUs{{app, cpuset.New(8, 9)}},
			Memory: []MemoryView{idlePages, {
				Resource: v1.ResourceMemory, Free: 7 * gib, Used: gib, Blocks: []HeldMemory{{app, nodestate.MemoryBlock{Resource: v1.ResourceMemory, Bytes: gib, NUMANodes: []int{1}}}},
			}},
			MemoryGroup: []int{1},
			Devices:     []DeviceView{{Resource: gpu, Device: nodestate.Device{ID: "g1", NUMANodes: []int{1}}, Holders: []Holder{app}}},
		},
		{ID: NoNode, Devices: []DeviceView{{Resource: gpu, Device: nodestate.Device{ID: "g2"}}}},
	}
	if diff := cmp.Diff(want, m.View(state), cmp.Transformer("CPUs", cpuset.CPUSet.String)); diff != "" {
		t.Errorf("view (-want +got):\n%s", diff)
	}
}
