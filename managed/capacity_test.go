package managed_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/managed"
)

func TestIsCoresResource(t *testing.T) {
	for name, want := range map[v1.ResourceName]bool{
		managed.ManagementCores:                    true,
		"storage.workload.openshift.io/cores":      true,
		"workload.openshift.io/cores":              false,
		"myworkload.openshift.io/cores":            false,
		"management.workload.openshift.io/cores-x": false,
		v1.ResourceCPU:                             false,
	} {
		var got bool
		n := testing.AllocsPerRun(10, func() { got = managed.IsCoresResource(name) })
		if got != want {
			t.Errorf("IsCoresResource(%q) = %v, want %v", name, got, want)
		}
		if n != 0 {
			t.Errorf("IsCoresResource(%q) allocates %v times", name, n)
		}
	}
}

func TestCapacityIsAThousandForEachLogicalCPU(t *testing.T) {
	got := managed.Capacity(16)
	if got.Value() != 16000 || got.String() != "16k" {
		t.Errorf("Capacity(16) = %s, want 16k", &got)
	}
}

func TestValidateNode(t *testing.T) {
	const (
		detail        = ": Required value: node does not contain resource information, this is required for clusters with workload partitioning enabled"
		noCapacity    = "status.capacity.workload.openshift.io/cores" + detail
		noAllocatable = "status.allocatable.workload.openshift.io/cores" + detail
	)
	for _, tc := range []struct {
		name                  string
		capacity, allocatable v1.ResourceName
		want                  []string
	}{
		{"both", managed.ManagementCores, managed.ManagementCores, nil},
		{"any name that contains the suffix", "a.workload.openshift.io/cores", "workload.openshift.io/cores-x", nil},
		{"neither", v1.ResourceCPU, v1.ResourceCPU, []string{noCapacity, noAllocatable}},
		{"capacity alone", managed.ManagementCores, v1.ResourceCPU, []string{noAllocatable}},
		{"allocatable alone", v1.ResourceCPU, managed.ManagementCores, []string{noCapacity}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			node := &v1.Node{Status: v1.NodeStatus{
				Capacity:    v1.ResourceList{tc.capacity: {}},
				Allocatable: v1.ResourceList{tc.allocatable: {}},
			}}
			var got []string
			for _, err := range managed.ValidateNode(node) {
				got = append(got, err.Error())
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
