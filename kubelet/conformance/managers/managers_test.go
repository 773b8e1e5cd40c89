//go:build linux

package managers

import (
	"math/rand/v2"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/conformance/peer"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

// compareSequences runs sequences on generated nodes until so many admissions have been compared.
func compareSequences(t *testing.T, p *peer.Peer, admissions, each int, generate func(generator) node) *tally {
	tally := newTally()
	for i := uint64(0); tally.steps < admissions; i++ {
		g := generator{rand.New(rand.NewPCG(*seed, i)), p}
		runSequence(t, g, generate(g), min(each, admissions-tally.steps), tally)
	}
	return tally
}

func TestCPUAndMemory(t *testing.T) { peer.Each(t, compareCPUAndMemory) }

func compareCPUAndMemory(t *testing.T, p *peer.Peer) {
	tally := compareSequences(t, p, *steps, 20, func(g generator) node {
		n := g.node(draw.One(g, 1, 2, 2, 2, 2, 3, 3, 4, 4, 4, 4, 5, 6, 7, 8))
		// The kubelet's merge takes 2^(nodes × resources) steps. TestEightNodesThreeResources goes beyond this.
		if policy := n.policies.TopologyPolicy; policy == "best-effort" || policy == "restricted" {
			n.pages = n.pages[:min(len(n.pages), 16/len(n.machine.NUMANodes)-2)]
		}
		return n
	})
	messages := []string{
		"Resources cannot be allocated with Topology locality",
		"not multiple cpus per core", "not enough free physical CPUs", "not enough cpus available",
		"failed to get the default NUMA affinity", "failed to find NUMA nodes to extend", "failed to represent quantity",
	}
	if *steps >= 100000 {
		messages = append(messages, "default preferred hint", "extended preferred hint")
	}
	if *steps >= 100000 && !strings.HasPrefix(p.Version, "v1.31.") {
		messages = append(messages, "violates NUMA node allocation")
	}
	tally.require(t, messages...)
}

// TestSpreadOverManyNodes reaches the wide requests for which the kubelet forgets the NUMA nodes that it chose.
func TestSpreadOverManyNodes(t *testing.T) { peer.Each(t, compareSpreadOverManyNodes) }

func compareSpreadOverManyNodes(t *testing.T, p *peer.Peer) {
	compareSequences(t, p, *steps/5, 20, func(g generator) node {
		n := g.node(5 + g.IntN(4))
		g.staticCPUs(&n)
		n.policies.TopologyPolicy, n.policies.MemoryPolicy = "none", "None"
		n.policies.CPUOptions["distribute-cpus-across-numa"] = "true"
		delete(n.policies.CPUOptions, "prefer-align-cpus-by-uncorecache")
		return n
	}).require(t, "not enough cpus available")
}

func TestEightNodesThreeResources(t *testing.T) {
	if *steps < 10000 {
		t.Skip("the kubelet takes seconds for each of these pods; run with -steps 10000 or more")
	}
	peer.Each(t, compareEightNodesThreeResources)
}

func compareEightNodesThreeResources(t *testing.T, p *peer.Peer) {
	compareSequences(t, p, *steps/500, 20, func(g generator) node {
		n := g.node(8)
		g.staticCPUs(&n)
		n.policies.TopologyPolicy, n.policies.MemoryPolicy = draw.One(g, "best-effort", "restricted"), "Static"
		n.policies.ReservedMemory = map[int]v1.ResourceList{0: {v1.ResourceMemory: bytes(gib)}}
		n.pages, n.alwaysPages = []v1.ResourceName{smallPages}, true
		return n
	}).require(t)
}

func TestDevices(t *testing.T) { peer.Each(t, compareDevices) }

func compareDevices(t *testing.T, p *peer.Peer) {
	if errShared != nil && !p.IsRecording {
		t.Skipf("the real device manager would touch this host's %s: %v", kubeletDir, errShared)
	}
	tally := compareSequences(t, p, *steps/2, 25, func(g generator) node {
		n := g.node(draw.One(g, 1, 2, 2, 2, 3, 4))
		n.pages = nil
		for _, name := range []v1.ResourceName{"example.com/gpu", "example.com/nic"}[:draw.One(g, 1, 1, 2)] {
			n.pools = append(n.pools, g.pool(name, n.machine))
		}
		if draw.Chance(g, 40) {
			n.policies.CPUPolicy, n.policies.CPUOptions = "none", nil
		}
		return n
	})
	messages := []string{"Topology locality", "requested number of devices unavailable", "no healthy devices present"}
	if *steps >= 20000 {
		messages = append(messages, "no longer healthy", "changed request for resource")
	}
	tally.require(t, messages...)
	if open := tally.open["from the checkpoints"]; open*20 > tally.steps {
		t.Errorf("%d of %d answers were undetermined although every device's place was known", open, tally.steps)
	}
}
