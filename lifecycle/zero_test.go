package lifecycle_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

func TestZeroPipelineIsTheKubelets(t *testing.T) {
	huge, strict := pod("new", requests("cpu: 400")), &lifecycle.Pipeline{}
	lifecycle.Strict()(strict)
	for _, pipeline := range []*lifecycle.Pipeline{{}, nil, lifecycle.New(nil), strict} {
		d := pipeline.Admit(huge, stateOf("", ""))
		if expect(t, d, "reject: OutOfcpu"); len(d.Checks()) != len(lifecycle.New().Admit(huge, stateOf("", "")).Checks()) {
			t.Errorf("ran %v", d.Checks())
		}
		expect(t, pipeline.Resize(huge, stateOf("", "", pod("new", requests("cpu: 1")))), "reject: OutOfcpu")
		decisions, _ := pipeline.Restart(stateOf("", "", huge))
		expect(t, decisions[0], "reject: OutOfcpu")
	}
}

func TestMissingArgumentsAreUnknown(t *testing.T) {
	p, small := lifecycle.New(), pod("new")
	for name, d := range map[string]lifecycle.Decision{
		"nil Node":              p.Admit(small, nodestate.New(nil, []*v1.Pod{nil, pod("old")}, nodestate.Facts{})),
		"nil Node, verbatim":    p.Admit(small, nodestate.Verbatim(nil, nil, nodestate.Facts{})),
		"Node taken away":       p.Admit(small, stateOf("", "").With(nil).Without(nil).WithNode(nil)),
		"nil State":             p.Admit(small, nil),
		"zero State":            p.Admit(small, &nodestate.State{}),
		"nil pod":               p.Admit(nil, stateOf("", "")),
		"resize of nil":         p.Resize(nil, stateOf("", "")),
		"resize on nil":         p.Resize(small, nil),
		"check that has no Run": lifecycle.New(lifecycle.With(predicates.Check{Name: "Empty"})).Admit(small, stateOf("", "")),
	} {
		if d.Verdict != lifecycle.Unknown {
			t.Errorf("%s: got %s", name, d)
		}
	}
	if got := (lifecycle.Decision{}).Apply(stateOf("", "", small)).Used(v1.ResourcePods); got != 1 {
		t.Errorf("the zero Decision leaves %d pods", got)
	}
}

func TestLimitsStandInForRequests(t *testing.T) {
	limited := func(name, cpu string) *v1.Pod {
		return pod(name, `spec: {containers: [{name: app, resources: {limits: {cpu: `+cpu+`}}}]}`)
	}
	p, arriving := lifecycle.New(), limited("new", "400")
	expect(t, p.Admit(arriving, stateOf("", "")), "reject: OutOfcpu … requested: 400000")
	expect(t, p.Admit(pod("new", `spec: {resources: {limits: {cpu: 400}}}`), stateOf("", "")), "reject: OutOfcpu")
	expect(t, p.Admit(limited("new", "2"), stateOf("", "", limited("old", "3"))), "reject: OutOfcpu … used: 3000")
	expect(t, p.Admit(limited("new", "2"), stateOf("", "").With(limited("old", "3"))), "reject: OutOfcpu … used: 3000")
	expect(t, p.Admit(pod("new", `{metadata: {resourceVersion: "9"}, spec: {containers: [{name: app, resources: {limits: {cpu: 9}}}]}}`), stateOf("", "")), "reject: OutOfcpu")
	expect(t, p.Admit(pod("new", `{metadata: {generation: 1}, spec: {containers: [{name: app, resources: {limits: {cpu: 9}}}]}}`), stateOf("", "")), "admit … warning Input")
	hosted := `spec: {hostNetwork: true, containers: [{name: app, ports: [{containerPort: 80}]}]}`
	expect(t, p.Admit(pod("new", hosted), stateOf("", "", pod("old", hosted))), "reject: NodePorts")
	if arriving.Spec.Containers[0].Resources.Requests != nil {
		t.Error("Admit changed its input")
	}
}

func TestMistakenSettingsAdmitNothing(t *testing.T) {
	for facts, want := range map[string]string{
		"featureGates: {PodLevelResource: false}":       "unknown … did you mean PodLevelResources",
		"featureGates: {podlevelresources: false}":      "unknown … did you mean PodLevelResources",
		"config: {cpuManagerPolicy: Static}":            "unknown … cpuManagerPolicy",
		"config: {topologyManagerPolicy: single-numa}":  "unknown … topologyManagerPolicy",
		"addedChecks: [Licence]":                        "unknown … also runs Licence",
		"featureGates: {VendorsOwnGate: true}":          "admit … warning … VendorsOwnGate",
		"featureGates: {AllBeta: true, NodeSwap: true}": "admit",
	} {
		expect(t, lifecycle.New().Admit(pod("new"), nodestate.New(podtest.Node(), nil, *podtest.Parse[nodestate.Facts](facts))), want)
	}
}
