package lifecycle_test

import (
	"testing"

	"github.com/nodefit/nodefit/lifecycle"
)

// twoSockets has CPUs 0-2 and 3-5, of which 0 is reserved and ns/old has 3 and 4.
const twoSockets = `
config: {cpuManagerPolicy: static, topologyManagerPolicy: single-numa-node, reservedSystemCPUs: "0"}
machine:
  numaNodes: [{id: 0, memory: 4294967296, distances: [10, 20]}, {id: 1, memory: 4294967296, distances: [20, 10]}]
  cpus: [{id: 0, core: 0}, {id: 1, core: 1}, {id: 2, core: 2}, {id: 3, core: 3, socket: 1, numaNode: 1, uncoreCache: 1},
    {id: 4, core: 4, socket: 1, numaNode: 1, uncoreCache: 1}, {id: 5, core: 5, socket: 1, numaNode: 1, uncoreCache: 1}]
checkpoints: {assignments: [{pod: old, container: app, cpus: [3, 4]}]}`

func TestExclusiveCPUs(t *testing.T) {
	pipeline, node := lifecycle.New(), offers("cpu: 16")
	two, three := limits("cpu: 2, memory: 1Gi"), limits("cpu: 3, memory: 1Gi")
	expect(t, pipeline.Admit(pod("new", three), stateOf(node, twoSockets)), "admit … CPUs 3-5") // the entry is stale

	state := stateOf(node, twoSockets, pod("old", two))
	expect(t, pipeline.Admit(pod("new", three, critical), state), "reject: TopologyAffinityError")
	first := pipeline.Admit(pod("first", two), state)
	expect(t, first, "admit … CPUs 1-2")
	expect(t, pipeline.Admit(pod("second", two), first.Apply(state)), "reject: TopologyAffinityError")
	expect(t, pipeline.Admit(pod("second", two), first.Apply(state).Without(first.Pod)), "admit … CPUs 1-2")
	expect(t, pipeline.Admit(pod("second", two), state.With(first.Pod)), "reject: TopologyAffinityError … no entry for ns/first")
}

func TestDevices(t *testing.T) {
	pipeline, gpu := lifecycle.New(), limits("nvidia.com/gpu: 1")
	const recorded = `{config: {}, checkpoints: {devices: {nvidia.com/gpu: [{id: a}, {id: b}]},
		assignments: [{pod: old, container: app, devices: {nvidia.com/gpu: [{id: a}]}}]}}`
	for name, facts := range map[string]string{"from the API alone": "", "from the checkpoint": recorded} {
		t.Run(name, func(t *testing.T) {
			state := stateOf(offers("nvidia.com/gpu: 2"), facts, pod("old", gpu))
			first := pipeline.Admit(pod("first", gpu), state)
			expect(t, first, "admit")
			expect(t, pipeline.Admit(pod("second", gpu), first.Apply(state)), "reject: UnexpectedAdmissionError … Requested: 1, Available: 0")

			restarted, _ := pipeline.Restart(state)
			expect(t, restarted[0], "admit")
			rebooted, _ := pipeline.Reboot(state)
			expect(t, rebooted[0], "reject: UnexpectedAdmissionError … no healthy devices … a race")
		})
	}
}
