package lifecycle_test

import (
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

func TestOptions(t *testing.T) {
	refusing := func(name string) lifecycle.Option {
		return lifecycle.With(predicates.Check{Name: name, Run: func(predicates.Input) []predicates.Finding {
			return []predicates.Finding{predicates.Reject("Frozen", "not today", nil)}
		}})
	}
	enforce, wantsCores := lifecycle.EnforceWorkloadCapacity(), limits(cores+": 250")
	for name, c := range map[string]struct {
		option lifecycle.Option
		facts  string
		pod    []string
		want   string
	}{
		"without":                  {lifecycle.Without(predicates.Resources), "", []string{requests("cpu: 9")}, "admit"},
		"added before fit":         {refusing("Freeze"), "", []string{requests("cpu: 9")}, "reject: Frozen: not today"},
		"replaced in place":        {refusing("Shutdown"), "", []string{requests("cpu: 9")}, "reject: OutOfcpu … Shutdown: not today"},
		"enforced":                 {enforce, "", []string{wantsCores}, "reject: WorkloadCapacityMissing"},
		"enforced, static":         {enforce, "", []string{wantsCores, static}, "admit … warning"},
		"enforced, started":        {enforce, "", []string{wantsCores, "status: {phase: Running}"}, "admit … warning"},
		"strict, nothing assumed":  {lifecycle.Strict(), "", nil, "admit"},
		"strict, assumed to admit": {lifecycle.Strict(), "", []string{podLevel}, "unknown"},
		"strict, assumed to fail":  {lifecycle.Strict(), "", []string{sysctl("kernel.sem")}, "reject: SysctlForbidden … as by default"},
		"strict, configured":       {lifecycle.Strict(), "config: {}", []string{podLevel}, "admit"},
		"strict, future release":   {lifecycle.Strict(), "kubeletVersion: v1.40.1", nil, "unknown … behaves like 1.38"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, lifecycle.New(c.option).Admit(pod("new", c.pod...), stateOf("", c.facts)), c.want)
		})
	}
}

func TestPreemption(t *testing.T) {
	state := stateOf("", "appArmor: false", pod("guaranteed", limits("cpu: 1, memory: 1Gi")), pod("large", requests("cpu: 1500m")),
		pod("small", requests("cpu: 500m")), pod("idle"), pod("etcd", static, requests("cpu: 1")))
	for _, c := range []struct{ cpu, patch, want, victims string }{
		{"400m", critical, "admit … killing ns/small", "small"},
		{"1", static, "admit", "large"},
		{"2500m", critical, "admit", "large guaranteed"},
		{"3500m", critical, "reject: UnexpectedAdmissionError … [(res: cpu, q: 500), ]", ""},
		{"1", "spec: {priority: 1999999999}", "reject: OutOfcpu", ""},
		{"1", "spec: {priority: 2000000000, nodeName: other}", "reject: NodeName", ""},
		{"1", "spec: {priority: 2000000000, securityContext: {appArmorProfile: {type: RuntimeDefault}}}", "reject: AppArmor", "large"},
	} {
		d := lifecycle.New().Admit(pod("new", requests("cpu: "+c.cpu), c.patch), state)
		expect(t, d, c.want)
		if got := names(d.Preempts); got != c.victims {
			t.Errorf("%s, %s: victims %q, want %q", c.cpu, c.patch, got, c.victims)
		}
		if after := d.Apply(state); after.Used(v1.ResourceCPU) > 4000 || (after.Pod("new") != nil) != (d.Verdict == lifecycle.Admit) {
			t.Errorf("%s, %s: leaves %s", c.cpu, c.patch, names(after.Pods()))
		}
	}
}

func TestResize(t *testing.T) {
	const swap = "config: {memorySwap: {swapBehavior: LimitedSwap}}"
	initCPU := func(n string) string {
		return `spec: {initContainers: [{name: init, resources: {requests: {cpu: ` + n + `}}}]}`
	}
	for _, c := range []struct {
		node, facts, before, after string
		status                     lifecycle.ResizeStatus
		want                       string
	}{
		{"", "", requests("cpu: 1"), requests("cpu: 2"), lifecycle.Accepted, "admit"},
		{condition("DiskPressure"), "", requests("cpu: 1"), requests("cpu: 1"), lifecycle.Accepted, "admit … already has"},
		{condition("DiskPressure"), "", requests("cpu: 2"), requests("cpu: 1"), lifecycle.Deferred, "reject: Evicted"},
		{"", "", requests("cpu: 1"), requests("cpu: 5"), lifecycle.Deferred, "reject: OutOfcpu … used: 2000"},
		{"", "kubeletVersion: v1.35.0", requests("cpu: 1"), requests("cpu: 5"), lifecycle.Infeasible, "reject … enough capacity: cpu, requested: 5000, capacity: 4000"},
		{windows, "", requests("cpu: 1"), requests("cpu: 2"), lifecycle.Infeasible, "reject … not supported on Windows"},
		{"", swap, requests("memory: 1Gi"), requests("memory: 2Gi"), lifecycle.Infeasible, "reject … with swap is not supported."},
		{"", swap, limits("memory: 1Gi"), limits("memory: 2Gi"), lifecycle.Accepted, "admit"},
		{"", "", requests("memory: 1Gi"), requests("memory: 2Gi"), lifecycle.Accepted, "admit … swapBehavior is NoSwap"},
		{"", "config: {cpuManagerPolicy: static}", limits("cpu: 1, memory: 1Gi"), limits("cpu: 2, memory: 1Gi"), lifecycle.Infeasible, `reject … policy "static"`},
		{"", "", initCPU("1"), initCPU("2"), lifecycle.Accepted, "admit"},
		{"", "kubeletVersion: v1.35.0", initCPU("1"), initCPU("2"), "", "unknown … keeps no allocation"},
		{"", "{kubeletVersion: v1.34.0, featureGates: {InPlacePodVerticalScaling: false}}", requests("cpu: 1"), requests("cpu: 2"), "", "unknown"},
		{"", "", "status: {phase: Failed}", requests("cpu: 2"), "", "unknown … is not running"},
	} {
		d := lifecycle.New().Resize(pod("web", c.after), stateOf(c.node, c.facts, pod("web", c.before), pod("other", requests("cpu: 2"))))
		if expect(t, d, c.want); d.Resize != c.status {
			t.Errorf("%s: the resize is %q, want %q", c.want, d.Resize, c.status)
		}
	}
}

func TestRestart(t *testing.T) {
	born := func(name, year string) *v1.Pod {
		return pod(name, requests("cpu: 1500m"), `metadata: {creationTimestamp: "`+year+`-01-01T00:00:00Z"}`)
	}
	decisions, after := lifecycle.New().Restart(stateOf("", "", born("young", "2025"), born("old", "2020"), born("twin", "2020"), pod("etcd", static, requests("cpu: 2"))))
	for i, want := range []string{"admit", "admit", "reject: OutOfcpu … arrives together with ns/old", "reject: OutOfcpu"} {
		expect(t, decisions[i], want)
	}
	if got := names(after.Pods()); got != "etcd old" {
		t.Errorf("%q are left, want etcd and old", got)
	}
}

func TestInputsAreSharedAndUnchanged(t *testing.T) {
	build := func() (*v1.Node, []*v1.Pod) {
		sandboxed := `spec: {resources: {requests: {cpu: 3, memory: 1.5Gi}}, overhead: {memory: 0.1Gi}}`
		return podtest.Node(`metadata: {labels: {kubernetes.io/os: stale}}`), []*v1.Pod{pod("new", sandboxed, critical), pod("old", sandboxed)}
	}
	node, pods := build()
	pipeline, state := lifecycle.New(), nodestate.New(node, pods[1:], nodestate.Facts{})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			d := pipeline.Admit(pods[0], state)
			expect(t, d, "admit … killing ns/old")
			pipeline.Restart(d.Apply(state))
		})
	}
	group.Wait()
	wantNode, wantPods := build()
	if diff := cmp.Diff(wantNode, node) + cmp.Diff(wantPods, pods) + cmp.Diff(wantPods[1:], state.Pods()); diff != "" {
		t.Error(diff)
	}
}

// The kubelet's maps can give any rotation of this order, but never the sorted one.
func TestUnmetScalarsComeAsThePodMentionsThem(t *testing.T) {
	critical := pod("new", `spec:
  priority: 2000000000
  containers:
  - {name: one, resources: {requests: {b.kubernetes.io/x: 1}}}
  - {name: two, resources: {requests: {c.kubernetes.io/x: 1, a.kubernetes.io/x: 1}}}`)
	expect(t, lifecycle.New().Admit(critical, stateOf("", "")),
		"reject: UnexpectedAdmissionError … [(res: b.kubernetes.io/x, q: 1), (res: a.kubernetes.io/x, q: 1), (res: c.kubernetes.io/x, q: 1), ]")
}

// Kubelet 1.36 cannot see the fields in which later releases keep a claim's amounts.
func TestClaimAmountsCountFrom137(t *testing.T) {
	claimant := pod("new", `status: {nodeAllocatableResourceClaimStatuses: [{mapping: [{name: cpu, quantity: 1000}]}]}`)
	const gate = `featureGates: {DRANodeAllocatableResources: true}`
	expect(t, lifecycle.New().Admit(claimant, stateOf("", "{kubeletVersion: v1.37.2, "+gate+"}")), "reject: OutOfcpu … used: 0, capacity: 4000")
	if d := lifecycle.New().Admit(claimant, stateOf("", "{kubeletVersion: v1.36.3, "+gate+"}")); d.Verdict != lifecycle.Unknown {
		t.Errorf("got %s", d)
	}
}
