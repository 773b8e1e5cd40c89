package nodestate_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/nodestate"
)

func TestWhatCounts(t *testing.T) {
	const (
		mirror    = `metadata: {annotations: {kubernetes.io/config.mirror: hash}}`
		manifest  = `staticPods: [{metadata: {namespace: ns, name: web}, spec: {containers: [{name: app, resources: {requests: {cpu: 3}}}]}}]`
		deferred  = `status: {conditions: [{type: PodResizePending, reason: Deferred}]}`
		hasOne    = `status: {containerStatuses: [{name: app, allocatedResources: {cpu: 1}, resources: {requests: {cpu: 1}}}]}`
		shrinking = `status: {containerStatuses: [{name: app, allocatedResources: {cpu: 2}, resources: {requests: {cpu: 3}}}]}`
		sandboxed = `{spec: {overhead: {cpu: 100m}}, status: {allocatedResources: {cpu: 2100m}, resources: {requests: {cpu: 2100m}}}}`
	)
	for name, c := range map[string]struct {
		facts    string
		patches  []string
		milliCPU int64
	}{
		"finished":             {"", []string{`status: {phase: Failed}`}, 0},
		"on another node":      {"", []string{`spec: {nodeName: other}`}, 0},
		"being deleted":        {"", []string{`metadata: {deletionTimestamp: "2025-01-01T00:00:00Z"}`}, 2000},
		"mirror":               {"", []string{mirror, sandboxed}, 2000},
		"mirror and manifest":  {manifest, []string{mirror}, 3000},
		"rejected mirror":      {manifest, []string{mirror, `status: {phase: Failed}`}, 0},
		"manifest alone":       {manifest, []string{`metadata: {name: other}`}, 5000},
		"deferred resize":      {"", []string{deferred, hasOne}, 1000},
		"checkpointed":         {`checkpoints: {allocations: {web: {containers: {app: {requests: {cpu: 500m}}}}}}`, []string{deferred}, 500},
		"shrinking":            {"", []string{shrinking}, 3000},
		"unseen pod resize":    {"", []string{sandboxed, `{metadata: {generation: 2}, spec: {resources: {requests: {cpu: 4}}}}`}, 2200},
		"overhead twice, 1.37": {"", []string{sandboxed}, 2200},
		"overhead once, 1.36":  {"kubeletVersion: v1.36.1", []string{sandboxed}, 2100},
		"pod-level request":    {"", []string{`spec: {resources: {requests: {cpu: 3}}}`}, 3000},
		"init after a sidecar": {"", []string{`spec: {initContainers: [{name: a, restartPolicy: Always, resources: {requests: {cpu: 1}}}, {name: b, resources: {requests: {cpu: 3}}}]}`}, 4000},
		"rounded once":         {"", []string{`spec: {containers: [{name: a, resources: {requests: {cpu: 400u}}}, {name: b, resources: {requests: {cpu: 400u}}}]}`}, 1},
	} {
		pod := podtest.Pod("web", append([]string{podtest.Requests("cpu: 2")}, c.patches...)...)
		state := nodestate.New(podtest.Node(), []*v1.Pod{pod}, *podtest.Parse[nodestate.Facts](c.facts))
		if got := state.Used(v1.ResourceCPU); got != c.milliCPU {
			t.Errorf("%s: %dm are used, want %dm", name, got, c.milliCPU)
		}
	}
}

func TestChangesLeaveTheOriginal(t *testing.T) {
	small, large := podtest.Pod("small", podtest.Requests("example.com/widget: 1")), podtest.Pod("large", podtest.Requests("example.com/widget: 2"))
	base := nodestate.New(podtest.Node(), []*v1.Pod{small}, nodestate.Facts{})
	both := base.With(large)
	for want, state := range []*nodestate.State{base.Without(small), base, both.Without(small), both, both.With(podtest.Pod("small", podtest.Requests("example.com/widget: 2")))} {
		if got := state.Used("example.com/widget"); got != int64(want) {
			t.Errorf("%d are used, want %d", got, want)
		}
	}
	if holders := both.Holders("example.com/widget"); len(holders) != 2 || holders[0].Pod != large || both.Pod("large") != large || base.Pod("large") != nil {
		t.Errorf("holders are %v, want large first, and only in the later state", holders)
	}
}

func TestLargestHolders(t *testing.T) {
	node, pods := podtest.MixedNode(60)
	state := nodestate.New(node, pods, nodestate.Facts{})
	for _, name := range []v1.ResourceName{v1.ResourcePods, v1.ResourceCPU, "example.com/gpu"} {
		all := state.Holders(name)
		for _, most := range []int{0, 1, 5, 100} {
			if got := state.LargestHolders(name, most); len(all) == 0 || !slices.Equal(got, all[:min(most, len(all))]) {
				t.Errorf("the %d largest holders of %s are not the first of all %d", most, name, len(all))
			}
		}
	}
}
