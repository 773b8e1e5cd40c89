package lifecycle_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/note"
)

const bound = `spec: {nodeName: worker}`

func failed(reason, message string) *v1.Pod {
	return pod("failed", bound, `status: {phase: Failed, reason: `+reason+`, message: '`+message+`'}`)
}

func running(patches ...string) *v1.Pod {
	return pod("running", append(patches, bound, `status: {phase: Running}`)...)
}

func TestEvidenceBeatsADefault(t *testing.T) {
	whole, fraction := limits("cpu: 1, memory: 1Gi"), limits("cpu: 500m, memory: 1Gi")
	somaxconn, contradicted := sysctl("net.core.somaxconn"), "unknown … by default"
	for name, c := range map[string]struct {
		node, facts string
		other       *v1.Pod
		pod, want   string
	}{
		"SMT refusal":               {other: failed("SMTAlignmentError", ""), pod: whole, want: contradicted},
		"SMT refusal, shared CPUs":  {other: failed("SMTAlignmentError", ""), pod: fraction, want: "admit"},
		"SMT refusal, Burstable":    {other: failed("SMTAlignmentError", ""), pod: requests("cpu: 1"), want: "admit"},
		"SMT refusal, reconfigured": {facts: "config: {}", other: failed("SMTAlignmentError", ""), pod: whole, want: "admit"},
		"SMT refusal elsewhere":     {other: pod("far", `{spec: {nodeName: far}, status: {phase: Failed, reason: SMTAlignmentError}}`), pod: whole, want: "admit"},
		"too large anyway":          {other: failed("SMTAlignmentError", ""), pod: limits("cpu: 9, memory: 1Gi"), want: "reject: OutOfcpu"},
		"topology refusal":          {other: failed("TopologyAffinityError", ""), pod: fraction, want: contradicted},
		"too few exclusive CPUs":    {other: failed("UnexpectedAdmissionError", "not enough cpus available to satisfy request"), pod: whole, want: contradicted},
		"memory manager's refusal":  {other: failed("UnexpectedAdmissionError", "[memorymanager] failed"), pod: fraction, want: contradicted},
		"ordinary refusal":          {other: failed("OutOfcpu", ""), pod: whole, want: "admit"},
		"infeasible resize": {pod: whole, want: contradicted,
			other: running(`status: {conditions: [{type: PodResizePending, reason: Infeasible, message: 'alongside CPU Manager policy "static"'}]}`)},
		"KubeVirt's label": {node: `metadata: {labels: {cpumanager: "true"}}`, pod: whole, want: contradicted},
		"gate that is off": {other: failed("PodLevelResourcesNotSupported", "PodLevelResources feature gate is disabled"), pod: podLevel, want: contradicted},
		"gate that is on":  {node: taint, other: running(compares), pod: compares, want: contradicted},
		"device plugin": {node: offers("example.com/nic: 1"), other: failed("UnexpectedAdmissionError", "devices unavailable for example.com/nic."),
			pod: limits("example.com/nic: 2"), want: "reject: UnexpectedAdmissionError"},
		"enforced workload capacity": {other: failed("WorkloadCapacityMissing", ""), pod: limits(cores + ": 1"), want: "unknown … a stock kubelet would run it"},

		"same sysctl runs":       {other: running(somaxconn), pod: somaxconn, want: "admit … ns/running runs here"},
		"same sysctl, not begun": {other: pod("new-too", bound, somaxconn), pod: somaxconn, want: "reject: SysctlForbidden"},
		"other unsafe sysctl":    {other: running(sysctl("net.core.rmem_max")), pod: somaxconn, want: contradicted},
		"safe sysctl runs":       {other: running(sysctl("net.ipv4.tcp_syncookies")), pod: somaxconn, want: "reject: SysctlForbidden"},
		"sysctl in no namespace": {other: running(somaxconn), pod: sysctl("vm.swappiness"), want: "reject: SysctlForbidden"},
		"kernel too old": {node: `status: {nodeInfo: {kernelVersion: ""}}`, other: failed("SysctlForbidden", `"net.ipv4.tcp_rmem" not allowlisted`),
			pod: sysctl("net.ipv4.tcp_rmem"), want: "unknown … needs kernel"},

		"allocation of an unlisted pod": {pod: requests("cpu: 2"), want: "unknown … only if pod u is gone",
			facts: `checkpoints: {podFolders: [u], allocations: {u: {containers: {c: {requests: {cpu: 3}}}}}}`},
		"room beside an unlisted pod": {pod: requests("cpu: 1"), want: "admit",
			facts: `checkpoints: {podFolders: [u], allocations: {u: {containers: {c: {requests: {cpu: 3}}}}}}`},
		"larger than the node, pods unread": {facts: "unreadable: {pods: denied}", pod: requests("cpu: 5"), want: "reject: OutOfcpu"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, lifecycle.New().Admit(pod("new", c.pod), stateOf(c.node, c.facts, c.other)), c.want)
		})
	}
}

func TestRestartKeepsThePodThatShowsTheAllowList(t *testing.T) {
	decisions, _ := lifecycle.New().Restart(stateOf("", "", running(sysctl("net.core.somaxconn"))))
	expect(t, decisions[0], "admit")
}

func TestAssumeAcceptsOneCode(t *testing.T) {
	state := stateOf("", "unreadable: {pods: denied}", failed("SMTAlignmentError", ""), running(requests("cpu: 2")))
	whole, both := pod("new", limits("cpu: 1, memory: 1Gi")), lifecycle.Assume(note.PodsUnread, note.ConfigContradicted)
	expect(t, lifecycle.New(lifecycle.Assume(note.PodsUnread)).Admit(whole, state), "unknown")
	expect(t, lifecycle.New(both).Admit(whole, state), "admit … assumption Resources: denied")
	expect(t, lifecycle.New(both, lifecycle.Strict()).Admit(whole, state), "admit")
	// What is seen is still judged.
	expect(t, lifecycle.New(both).Admit(pod("new", requests("cpu: 3")), state), "reject: OutOfcpu")
}
