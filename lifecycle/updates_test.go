package lifecycle_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

func TestMirrorPodIsNotInItsOwnWay(t *testing.T) {
	mirror := pod("etcd", requests("cpu: 3"), `metadata: {annotations: {kubernetes.io/config.mirror: hash}}`)
	state := stateOf("", "", mirror)
	d := lifecycle.New().Admit(mirror, state)
	expect(t, d, "admit")
	if used := d.Apply(state).Used(v1.ResourceCPU); used != 3000 || d.Preempts != nil {
		t.Errorf("%d millicores are used, and the victims are %q", used, names(d.Preempts))
	}
}

func TestResizeReplacesItsPod(t *testing.T) {
	const allocated = `status: {containerStatuses: [{name: app, allocatedResources: {cpu: 1}, resources: {requests: {cpu: 1}}}]}`
	for _, identity := range []string{"", `metadata: {uid: null}`} {
		state := stateOf("", "", pod("web", identity, requests("cpu: 1"), allocated))
		for cpu, want := range map[string]int64{"1": 1000, "3": 3000, "30": 1000} {
			after := lifecycle.New().Resize(pod("web", identity, requests("cpu: "+cpu), allocated), state).Apply(state)
			if used := after.Used(v1.ResourceCPU); used != want || len(after.Pods()) != 1 {
				t.Errorf("%q to %s CPUs: %d pods use %d millicores, want %d", identity, cpu, len(after.Pods()), used, want)
			}
		}
	}
}

func TestACopyOfACheckChangesNoPipeline(t *testing.T) {
	mine := predicates.Resources.Check()
	mine.Run, mine.Needs[0] = func(predicates.Input) []predicates.Finding { return nil }, "other"
	expect(t, lifecycle.New().Admit(pod("new", requests("cpu: 9")), stateOf("", "")), "reject: OutOfcpu")
	expect(t, lifecycle.New().Admit(pod("new", requests("cpu: 9")), nil), "unknown")
	expect(t, lifecycle.New(lifecycle.With(mine)).Admit(pod("new", requests("cpu: 9")), stateOf("", "")), "admit")
}

func TestAStockCheckIsNoStandInForAForksNamesake(t *testing.T) {
	state := stateOf("", "addedChecks: [Sysctls]")
	expect(t, lifecycle.New().Admit(pod("new"), state), "unknown … also runs Sysctls")
	expect(t, lifecycle.New(lifecycle.With(predicates.Sysctls.Check())).Admit(pod("new"), state), "admit")
}

func TestAnAppliedMirrorPodGoesWithItsObject(t *testing.T) {
	mirror := pod("etcd", requests("cpu: 3"), `metadata: {annotations: {kubernetes.io/config.mirror: hash}}`)
	state := stateOf("", "").With(mirror)
	if used := lifecycle.New().Admit(mirror, state).Apply(state).Without(mirror).Used(v1.ResourceCPU); used != 0 {
		t.Errorf("%d millicores are still used", used)
	}
}

func TestANamelessPodTakesNoOtherAlong(t *testing.T) {
	stored, unstored := pod("a", requests("cpu: 2")), pod("b", requests("cpu: 1"))
	stored.Name, unstored.Name, unstored.UID = "", "", ""
	state := stateOf("", "", stored, unstored.DeepCopy(), unstored)
	if without, not := state.Without(unstored).Used(v1.ResourceCPU), state.NotCounting(unstored).Used(v1.ResourceCPU); without != 3000 || not != 3000 {
		t.Errorf("Without leaves %d millicores and NotCounting %d, want 3000", without, not)
	}
}
