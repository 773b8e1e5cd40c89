package chain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/kubelet/conformance/oracle"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

// scenario is one case. Pods are the API's objects, and Allocated holds each as
// it was last admitted, which only the oracle is sure to learn.
type scenario struct {
	Node            *v1.Node
	Facts           nodestate.Facts
	Pods, Allocated []*v1.Pod
	Pod             *v1.Pod
	Unreserved      v1.ResourceList

	Resize, Unchanged bool
	// Later holds, by pod, a JSON patch that sets fields which only a later API has.
	Later map[types.UID][]patchStep
	// MayBeOpen names the checks that read such a field, an amount that overflows,
	// or claims in a form that only 1.36 can hold.
	MayBeOpen []string
}

// casesPerGateSet spreads the cost of setting upstream's gates.
const casesPerGateSet = 20

type generator struct {
	*rand.Rand
	release oracle.Description
	gates   map[string]bool
	// s is the scenario in the making.
	s *scenario
}

func (g *generator) scenario(index int) *scenario {
	if index%casesPerGateSet == 0 {
		for !g.drawGates() {
			continue
		}
	}
	s := &scenario{Resize: draw.Chance(g, 25)}
	g.s = s
	g.node()
	for i := range g.IntN(7) {
		allocated := g.pod(fmt.Sprint("resident-", i))
		g.settle(allocated, g.running(allocated, draw.Chance(g, 25)))
	}
	s.Pod = g.pod("subject")
	g.constrain(s.Pod)
	g.laterFieldsOfResidents()
	// The decoder refuses such an amount, so it cannot come together with a later field.
	if !s.Resize && draw.Chance(g, 1) {
		s.Pod.Spec.Containers[0].Resources.Requests = list("memory", draw.One(g, "9223372036854775807", "10E", "1e30"))
		if within(g.release, "1.31", "1.37") {
			s.MayBeOpen = append(s.MayBeOpen, predicates.Resources.Name())
		}
	} else {
		g.laterFieldOfSubject()
	}
	if !s.Resize {
		return s
	}
	allocated := s.Pod
	current := g.running(allocated, draw.Chance(g, 20))
	g.settle(allocated, current)
	s.Pod = current.DeepCopy()
	s.Pod.Generation++
	g.resize(s.Pod, true)
	s.Unchanged = equality.Semantic.DeepEqual(allocated.Spec, s.Pod.Spec)
	return s
}

// settle puts a pod on the node.
func (g *generator) settle(allocated, current *v1.Pod) {
	g.s.Allocated, g.s.Pods = append(g.s.Allocated, allocated), append(g.s.Pods, current)
	if g.s.Facts.Checkpoints == nil {
		return
	}
	record := nodestate.Allocation{Containers: map[string]v1.ResourceRequirements{}}
	for _, c := range g.resizable(allocated, false) {
		record.Containers[c.Name] = c.Resources
		if within(g.release, "1.31", "1.31") {
			record.Containers[c.Name] = v1.ResourceRequirements{Requests: c.Resources.Requests}
		}
	}
	if g.on("InPlacePodLevelResourcesVerticalScaling") {
		record.PodLevel = allocated.Spec.Resources
	}
	g.s.Facts.Checkpoints.Allocations[allocated.UID] = record
}

func (g *generator) on(gate string) bool {
	if on, set := g.gates[gate]; set {
		return on
	}
	theirs, exists := g.release.Gates[gate]
	return theirs.Default || !exists && gate == "InPlacePodVerticalScaling" // 1.38 has removed it
}

// drawGates flips gates, turns off those that then lack one they need, and
// reports whether a kubelet would start with the result.
func (g *generator) drawGates() bool {
	g.gates = map[string]bool{}
	// A gate that another release gains must not change this one's recorded draws.
	settable := slices.DeleteFunc(release.KubeletGateNames(), func(name string) bool {
		theirs, exists := g.release.Gates[name]
		return !exists || theirs.Locked
	})
	for _, name := range draw.Some(g, draw.One(g, 0, 15, 40), settable...) {
		g.gates[name] = !g.release.Gates[name].Default
	}
	if within(g.release, "1.31", "1.32") && draw.Chance(g, 40) {
		g.gates["InPlacePodVerticalScaling"] = true // or hardly a resize would be judged
	}
	for settled := false; !settled; {
		settled = true
		for name, gate := range g.release.Gates {
			if g.on(name) && slices.ContainsFunc(gate.Needs, func(needed string) bool { return !g.on(needed) }) {
				if gate.Locked {
					return false
				}
				g.gates[name], settled = false, false
			}
		}
	}
	return true
}

func (s *scenario) question(t *testing.T) oracle.Question {
	node, err := s.Node.Marshal()
	must(t, err)
	encode := func(pod *v1.Pod) []byte { return s.encode(t, pod) }
	config := s.Facts.Config
	q := oracle.Question{
		Gates: s.Facts.FeatureGates, Node: node, Pod: encode(s.Pod),
		AllowedUnsafeSysctls: config.AllowedUnsafeSysctls, CPUManagerPolicy: config.CPUManagerPolicy, MemoryManagerPolicy: config.MemoryManagerPolicy,
		CgroupVersion: s.Facts.CgroupVersion, AppArmor: *s.Facts.AppArmor,
		UnreservedMilliCPU: s.Unreserved.Cpu().MilliValue(), UnreservedMemory: s.Unreserved.Memory().Value(),
	}
	for i, pod := range s.Pods {
		if pod.UID == s.Pod.UID {
			pod = s.Pod
		}
		q.Pods, q.Allocated = append(q.Pods, encode(pod)), append(q.Allocated, encode(s.Allocated[i]))
	}
	return q
}

func (g *generator) facts() nodestate.Facts {
	config := &nodestate.Config{
		AllowedUnsafeSysctls: draw.Some(g, 30, "net.core.*", "kernel.msg*", "kernel.sem", "net/ipv4/tcp_notsent_lowat", "fs.mqueue.*", "net.*"),
		KubeReserved:         list("cpu", "100m", "memory", "256Mi"),
		SystemReserved:       list("cpu", "400m", "memory", "768Mi"),
	}
	if within(g.release, "1.37", "1.99") {
		config.AllowedUnsafeSysctls = append(config.AllowedUnsafeSysctls, draw.Some(g, 40, "user.*", "kernel.domainname")...)
	}
	if g.s.Resize {
		config.CPUManagerPolicy, config.MemoryManagerPolicy = draw.One(g, "", "static"), draw.One(g, "", "Static")
	}
	facts := nodestate.Facts{FeatureGates: g.gates, Config: config, AppArmor: new(draw.Chance(g, 60) || g.release.AppArmor), CgroupVersion: draw.One(g, 1, 2, 2)}
	if draw.Chance(g, 50) {
		facts.Checkpoints = &nodestate.Checkpoints{Allocations: map[types.UID]nodestate.Allocation{}}
	}
	return facts
}
