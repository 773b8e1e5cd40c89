package numa

import (
	"testing"

	"github.com/nodefit/nodefit/nodestate"
)

func TestMemory(t *testing.T) {
	failed := func(cause string) string { return unexpected("[memorymanager] " + cause) }
	noRoom := failed("failed to get the default NUMA affinity, no NUMA nodes with enough memory is available")
	runScenarios(t, []scenario{
		{name: "reserved memory and huge pages are set aside", policies: "Static", pod: "app memory=8Gi", want: "app memory=8Gi@1"},
		{name: "spans an empty machine", policies: "Static", pod: "app memory=9Gi", want: "app memory=9Gi@0-1"},
		{name: "huge pages widen the block", policies: "Static", pod: "app hugepages-2Mi=3Gi", want: "app hugepages-2Mi=3Gi@0-1 memory=1Gi@0-1"},
		{name: "cannot span beside a single block", policies: "Static", earlier: []string{"app"}, pod: "app memory=9Gi", want: noRoom},
		{name: "joins a group", policies: "Static", earlier: []string{"app memory=9Gi"}, pod: "app", want: "app memory=1Gi@0-1"},
		{name: "a group is not preferred", policies: "restricted Static", earlier: []string{"app memory=9Gi"}, pod: "app", want: misaligned},
		{
			name: "the topology manager lets a shortage by", policies: "single-numa-node static Static", pod: "app cpu=2 memory=99Gi",
			want: failed("failed to find NUMA nodes to extend the current topology hint"),
		},
		{
			name: "no hints means all nodes", policies: "restricted Static", earlier: []string{"app"}, pod: "app memory=9Gi",
			want: failed("preferred hint violates NUMA node allocation"),
		},
		{name: "init memory is taken over", policies: "Static", pod: "init memory=7Gi; app memory=5Gi", want: "init memory=7Gi@0; app memory=5Gi@0"},
		{name: "and the rest is held while it runs", policies: "Static", earlier: []string{"init memory=7Gi; app"}, pod: "app memory=6Gi", want: "app memory=6Gi@1"},
		{
			name: "and then freed", policies: "Static", earlier: []string{"init memory=7Gi; app"}, pod: "app memory=6Gi", want: "app memory=6Gi@0",
			adjust: func(s *State, _ *Request) { *s = s.Started(requestOf("p0", "init; app").Pod) },
		},
		{name: "sidecar memory is not", policies: "Static", pod: "sidecar memory=7Gi; app memory=5Gi", want: "sidecar memory=7Gi@0; app memory=5Gi@1"},
		{name: "own blocks are kept", policies: "restricted Static", earlier: []string{"app memory=8Gi"}, again: true, pod: "app memory=8Gi", want: "app memory=8Gi@1"},
		{name: "a fraction of a byte", policies: "Static", pod: "app memory=1.1Gi", want: failed("failed to represent quantity as int64")},
		{name: "read before reuse", policies: "Static", earlier: []string{"app"}, again: true, pod: "app memory=1.1Gi", want: failed("failed to represent quantity as int64")},
		{
			name: "reused unread", policies: "Static", behaviours: Behaviours{MemoryReuseBeforeReading: true},
			earlier: []string{"app"}, again: true, pod: "app memory=1.1Gi", want: "app memory=1Gi@0",
		},
		{name: "the API server makes 1.5Gi whole", policies: "Static", pod: "app memory=1.5Gi", want: "app memory=1536Mi@0"},
		{
			name: "a static pod's stays a fraction", policies: "Static", pod: "app memory=1.5Gi", want: failed("failed to represent quantity as int64"),
			adjust: func(_ *State, req *Request) {
				req.Pod.Annotations = map[string]string{"kubernetes.io/config.source": "file"}
			},
		},
		{
			name: "unknown page size", policies: "Static", pod: "app hugepages-1Gi=1Gi",
			want: `KubeletFault: the kubelet's memory manager would crash on "hugepages-1Gi", a page size that the machine does not offer`,
		},
		{
			name: "released memory is free again", policies: "Static", earlier: []string{"app memory=15Gi"}, pod: "app", want: "app memory=1Gi@0",
			adjust: func(s *State, _ *Request) { *s = s.Without(func(nodestate.Assignment) bool { return true }) },
		},
		{
			name: "accounts follow from assignments", policies: "Static", earlier: []string{"app memory=9Gi"}, pod: "app memory=7Gi", want: noRoom,
			adjust: func(s *State, _ *Request) { s.Memory = nil },
		},
		{
			name: "checkpoint of another machine", policies: "Static", earlier: []string{"app"}, pod: "app",
			adjust: func(s *State, _ *Request) { s.Assignments[0].Memory[0].NUMANodes = []int{5} },
			want:   `InconsistentState: container "app" of pod "p0" holds "memory" on NUMA nodes "5", which the machine does not have`,
		},
	})
}
