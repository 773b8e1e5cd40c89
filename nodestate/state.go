// Package nodestate describes one node as its kubelet sees it: the Node, the
// pods that count against it and what each holds, and any facts known about the
// kubelet and its host.
//
// A State never changes, and can be shared between goroutines. It keeps the
// objects that it was given without copying them, so neither those nor the
// values that its methods return may be changed.
package nodestate

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/note"
)

// State is one node at one moment. New and Verbatim make one.
type State struct {
	node   *v1.Node
	offers [3]offer
	facts  Facts
	rules  footprint.Rules
	// given holds the pods that New got, finished ones too.
	given    []*v1.Pod
	mistakes note.List

	residents []resident
	// byUID indexes residents. It is nil in a state made by Verbatim.
	byUID    *uidIndex
	used     footprint.Amounts
	ports    []PortHolder // sorted by port number
	holdings Holdings
}

// resident is a pod that counts against the node.
type resident struct {
	pod  *v1.Pod
	held footprint.Amounts
}

// New returns the state of a node from its API objects.
//
// It counts pods as the kubelet does. Finished pods and pods bound to another
// node are left out. A static pod counts once, as its manifest has it. A pod
// with a pending resize counts with the resources that it was allocated. One
// that no API server has stored counts its limits where it has no requests.
//
// With a nil node, the checks that need it are unknown.
func New(node *v1.Node, pods []*v1.Pod, facts Facts) *State {
	s := empty(node, withoutKnownFolders(facts, pods))
	s.byUID, s.given, s.mistakes = &uidIndex{}, slices.Clone(pods), s.findMistakes()
	return s.counting(s.activePods(pods))
}

// Verbatim returns a state that counts exactly the given pods. It is for
// callers inside a kubelet, which already know the other active pods.
func Verbatim(node *v1.Node, pods []*v1.Pod, facts Facts) *State {
	s := empty(node, facts)
	return s.counting(s.measure(make([]resident, 0, len(pods)), pods...))
}

// orUnknown lets an empty Node stand in for a nil one, with facts that say so.
func orUnknown(node *v1.Node, facts Facts) (*v1.Node, Facts) {
	if node == nil {
		unreadable := map[Source]string{SourceNode: "no Node was given"}
		maps.Copy(unreadable, facts.Unreadable)
		node, facts.Unreadable = &v1.Node{}, unreadable
	}
	return node, facts
}

func empty(node *v1.Node, facts Facts) State {
	node, facts = orUnknown(node, facts)
	s := State{node: node, offers: offersOf(node), facts: facts, holdings: recordedHoldings(nil)}
	s.rules = footprint.RulesOf(s.profile())
	if facts.Checkpoints != nil {
		s.holdings = recordedHoldings(facts.Checkpoints.Assignments)
	}
	return s
}

// measure appends pods to residents.
func (s *State) measure(residents []resident, pods ...*v1.Pod) []resident {
	for _, pod := range pods {
		residents = append(residents, resident{pod, s.rules.Held(pod)})
	}
	return residents
}

// counting returns a copy of s with other residents, and their totals.
func (s State) counting(residents []resident) *State {
	s.residents, s.used, s.ports = residents, footprint.Amounts{}, nil
	if s.byUID != nil {
		s.byUID = &uidIndex{}
	}
	for i := range residents {
		r := &residents[i]
		s.used.Add(&r.held)
		for container, port := range footprint.HostPorts(r.pod) {
			s.ports = append(s.ports, PortHolder{Pod: r.pod, Container: container.Name, Port: *port})
		}
	}
	slices.SortStableFunc(s.ports, func(a, b PortHolder) int { return cmp.Compare(a.Port.HostPort, b.Port.HostPort) })
	return &s
}

func (s *State) profile() release.Profile {
	return release.For(s.KubeletVersion(), s.facts.FeatureGates)
}

// Node returns the Node.
func (s *State) Node() *v1.Node { return s.node }

// Facts returns the facts that the state was made with.
func (s *State) Facts() *Facts { return &s.facts }

// KubeletVersion returns the version that the node runs, or "" if it has none.
func (s *State) KubeletVersion() string {
	return cmp.Or(s.facts.KubeletVersion, s.node.Status.NodeInfo.KubeletVersion)
}

// OS returns the kubelet's operating system. A Node that names none is Linux.
func (s *State) OS() v1.OSName {
	if os := s.node.Status.NodeInfo.OperatingSystem; os != "" {
		return v1.OSName(os)
	}
	return cmp.Or(v1.OSName(s.node.Labels[v1.LabelOSStable]), v1.Linux)
}

// Pods returns the pods that count against the node, with their allocated
// resources.
func (s *State) Pods() []*v1.Pod {
	pods := make([]*v1.Pod, len(s.residents))
	for i := range s.residents {
		pods[i] = s.residents[i].pod
	}
	return pods
}

// Pod returns the counted pod with the given UID, or nil. A static pod has its
// own UID, not its mirror's. In a Verbatim state the result is always nil.
func (s *State) Pod(uid types.UID) *v1.Pod {
	if i, ok := s.position(uid); ok {
		return s.residents[i].pod
	}
	return nil
}

// Holdings returns what the CPU, memory and device managers have given out.
func (s *State) Holdings() Holdings { return s.holdings }
