package explain

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func n(value int64) *int64 { return &value }

func allocateFailed(cause string) string {
	return "Allocate failed due to " + cause + ", which is unexpected"
}

var knownMessages = []struct {
	message string
	kind    Kind
	reason  string
	figures Figures
}{
	{"Node didn't have enough resource: cpu, requested: 500, used: 3800, capacity: 4000", KindShortage, "OutOfcpu", Figures{Resource: "cpu", Requested: n(500), Used: n(3800), Allocatable: n(4000)}},
	{"Node didn't have enough resource: example.com/fpga, requested: 1, used: 0, capacity: 0", KindShortage, "OutOfexample.com/fpga", Figures{Resource: "example.com/fpga", Requested: n(1), Used: n(0), Allocatable: n(0)}},
	{"Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector", KindAffinity, "NodeAffinity", Figures{}},
	{"Predicate MatchNodeSelector failed", KindAffinity, "NodeAffinity", Figures{}},
	{"Predicate HostName failed", KindNodeName, "NodeName", Figures{}},
	{"Predicate PodFitsHostPorts failed", KindHostPort, "NodePorts", Figures{}},
	{"Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports", KindHostPort, "NodePorts", Figures{}},
	{"Predicate TaintToleration failed: node(s) had taints that the pod didn't tolerate", KindTaint, "TaintToleration", Figures{}},
	{"The node had condition: [DiskPressure PIDPressure].", KindPressure, "Evicted", Figures{Conditions: []string{"DiskPressure", "PIDPressure"}}},
	{"The node was low on resource: [DiskPressure].", KindPressure, "Evicted", Figures{Conditions: []string{"DiskPressure"}}},
	{"The node was low on resource: memory. Threshold quantity: 100Mi, available: 3Mi.", KindEviction, "Evicted", Figures{Resource: "memory"}},
	{`Usage of EmptyDir volume "cache" exceeds the limit "1Gi".`, KindEviction, "Evicted", Figures{}},
	{"Pod was rejected as the node is shutting down.", KindShutdown, "NodeShutdown", Figures{}},
	{"Node is in progress of shutting down, not admitting any new pods", KindShutdown, "NodeShutdown", Figures{}},
	{"Node is shutting, evicting pods", KindShutdownKill, "Terminated", Figures{}},
	{"Preempted in order to admit critical pod", KindPreempted, "Preempting", Figures{}},
	{`forbidden sysctl: "net.core.somaxconn" not allowlisted`, KindSysctl, "SysctlForbidden", Figures{Sysctl: "net.core.somaxconn"}},
	{`"kernel.msgmax" not whitelisted`, KindSysctl, "SysctlForbidden", Figures{Sysctl: "kernel.msgmax"}},
	{"Cannot enforce AppArmor: AppArmor is not enabled on the host", KindAppArmor, "AppArmor", Figures{}},
	{"Failed to admit pod as the `kubernetes.io/os` label doesn't match node label", KindOS, "PodOSSelectorNodeLabelDoesNotMatch", Figures{}},
	{"Failed to admit pod as the OS field doesn't match node OS", KindOS, "PodOSNotSupported", Figures{}},
	{"Pod requires node features that are not available: A, B", KindFeature, "PodFeatureUnsupported", Figures{}},
	{"Resources cannot be allocated with Topology locality", KindTopology, "TopologyAffinityError", Figures{}},
	{"Resources cannot be allocated with Topology Locality", KindTopology, "TopologyAffinityError", Figures{}},
	{"SMT Alignment Error: requested 3 cpus not multiple cpus per core = 2", KindSMT, "SMTAlignmentError", Figures{Requested: n(3), CPUsPerCore: n(2)}},
	{"SMT Alignment Error: not enough free physical CPUs: available physical CPUs = 2, requested CPUs = 4, CPUs per core = 2", KindSMT, "SMTAlignmentError", Figures{Requested: n(4), Available: n(2), CPUsPerCore: n(2)}},
	{allocateFailed("not enough cpus available to satisfy request: requested=8, available=6"), KindExclusiveCPUs, reasonUnexpected, Figures{Requested: n(8), Available: n(6)}},
	{allocateFailed("[memorymanager] failed to find the default preferred hint"), KindPinnedMemory, reasonUnexpected, Figures{}},
	{allocateFailed("requested number of devices unavailable for a.io/gpu. Requested: 2, Available: 1"), KindTooFewDevices, reasonUnexpected, Figures{Resource: "a.io/gpu", Requested: n(2), Available: n(1)}},
	{allocateFailed("no healthy devices present; cannot allocate unhealthy devices a.io/gpu"), KindUnhealthyDevices, reasonUnexpected, Figures{Resource: "a.io/gpu"}},
	{allocateFailed("cannot allocate unregistered device a.io/gpu"), KindUnhealthyDevices, reasonUnexpected, Figures{Resource: "a.io/gpu"}},
	{allocateFailed(`pod "u" container "c" changed request for resource "a.io/gpu" from 1 to 2`), KindDevicesChanged, reasonUnexpected, Figures{Resource: "a.io/gpu", Used: n(1), Requested: n(2)}},
	{allocateFailed("rpc error: code = Unknown desc = no such card"), KindPluginError, reasonUnexpected, Figures{}},
	{"Unexpected error while attempting to recover from admission failure: preemption: error finding a set of pods to preempt: no set of running pods found to reclaim resources: [(res: cpu, q: 500), ]", KindPreemptionFailed, reasonUnexpected, Figures{Resource: "cpu", Missing: n(500)}},
	{"Node didn't have enough capacity: cpu, requested: 9000, capacity: 4000", KindResizeInfeasible, "Infeasible", Figures{Resource: "cpu", Requested: n(9000), Allocatable: n(4000)}},
}

func TestDecodeWithEachPrefix(t *testing.T) {
	for _, known := range knownMessages {
		for _, prefix := range []string{"", "Pod ", rejectedPrefix} {
			got, ok := decode("", prefix+known.message+" ")
			if diff := cmp.Diff(Refusal{known.kind, known.reason, known.message, known.figures}, got); !ok || diff != "" {
				t.Errorf("%q: recognised %t (-want +got):\n%s", prefix+known.message, ok, diff)
			}
		}
	}
}

func TestDecodeByReason(t *testing.T) {
	for reason, want := range map[string]Kind{
		"OutOfpods": KindShortage, "MatchNodeSelector": KindAffinity, "PodFitsHostPorts": KindHostPort, "Topology Affinity Error": KindTopology,
		"Shutdown": KindShutdown, "Evicted": KindAmbiguous, reasonUnexpected: KindAmbiguous,
	} {
		if got, ok := decode(reason, ""); !ok || got.Kind != want {
			t.Errorf("%s: got %s, %t; want %s", reason, got.Kind, ok, want)
		}
	}
	for _, reason := range []string{"", "OutOf", "Error", "Terminated", "OOMKilled", "DeadlineExceeded"} {
		if got, ok := decode(reason, ""); ok {
			t.Errorf("%q decodes as %+v", reason, got)
		}
	}
}

func TestHugeFiguresAreLeftOut(t *testing.T) {
	got, _ := decode("", "Node didn't have enough resource: cpu, requested: 99999999999999999999, used: 1, capacity: 1")
	if diff := cmp.Diff(Figures{Resource: "cpu"}, got.Figures); diff != "" {
		t.Error(diff)
	}
}
