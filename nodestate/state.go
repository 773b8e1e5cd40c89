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

	"github.com/nodefit/nodefit/internal/features"
	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/note"
)

// State is one node at one moment. New and Verbatim make one.
type State struct {
	node   *v1.Node
	offers [3]offer
	// stated are the caller's facts, and facts what the objects make of them.
	stated, facts Facts
	profile       release.Profile
	rules         footprint.Rules
	mistakes      note.List

	verbatim bool
	// given holds the API objects that the state stands for, finished pods too.
	given []*v1.Pod

	residents roster
	used      footprint.Amounts
	ports     []PortHolder // sorted by port number
	holdings  Holdings
	// partlyRead and varies sum up the residents' fields of those names.
	partlyRead []*v1.Pod
	varies     bool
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
	s := empty(node, facts)
	s.given = slices.DeleteFunc(slices.Clone(pods), func(pod *v1.Pod) bool { return pod == nil })
	s.facts.Checkpoints, s.mistakes = withoutKnownFolders(facts.Checkpoints, s.given), s.findMistakes()
	s.count(s.activePods(s.given, facts.StaticPods))
	return s
}

// Verbatim returns a state that counts exactly the given pods. It is for
// callers inside a kubelet, which already know the other active pods.
func Verbatim(node *v1.Node, pods []*v1.Pod, facts Facts) *State {
	s := empty(node, facts)
	s.verbatim = true
	residents := make([]*resident, len(pods))
	for i, pod := range pods {
		residents[i] = s.measure(pod)
	}
	s.count(residents)
	return s
}

func empty(node *v1.Node, stated Facts) *State {
	s := &State{stated: stated, facts: stated, node: node, holdings: Assignments(nil)}
	if node == nil {
		s.node, s.facts.Unreadable = &v1.Node{}, map[Source]string{SourceNode: "no Node was given"}
		maps.Copy(s.facts.Unreadable, stated.Unreadable)
	}
	s.offers = offersOf(s.node)
	if stated.Config == nil {
		s.facts.FeatureGates = features.WithShownGates(stated.FeatureGates, s.node)
	}
	s.profile = release.For(s.KubeletVersion(), s.facts.FeatureGates)
	s.rules = footprint.RulesOf(s.profile)
	if stated.Checkpoints != nil {
		s.holdings = Assignments(stated.Checkpoints.Assignments)
	}
	return s
}

// orEmpty lets the zero value be the state of a Node that is not known.
func (s *State) orEmpty() *State {
	if s.node == nil {
		return New(nil, nil, Facts{})
	}
	return s
}

// count sets the residents of a state that is not shared yet, and their totals.
func (s *State) count(residents []*resident) {
	s.residents, s.used, s.ports = rosterOf(residents), footprint.Amounts{}, nil
	s.partlyRead, s.varies = nil, false
	for _, r := range residents {
		s.used.Add(&r.held)
		s.noteDoubts(r)
		s.ports = s.appendPorts(s.ports, r)
	}
	sortPorts(s.ports)
}

func (s *State) noteDoubts(r *resident) {
	if r.partlyRead {
		s.partlyRead = append(slices.Clip(s.partlyRead), r.pod)
	}
	s.varies = s.varies || r.varies
}

// Release is the supported release, with its feature gates, that stands for a kubelet.
type Release release.Profile

// String names the minor release, such as "1.37".
func (r Release) String() string { return release.Profile(r).String() }

// Release returns the kubelet's own release or, if that is not supported, the nearest.
func (s *State) Release() Release { return Release(s.profile) }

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
	pods := make([]*v1.Pod, len(s.residents.list))
	for i := range pods {
		pods[i] = s.podOf(s.residents.list[i])
	}
	return pods
}

// Given returns the pods as they were given: finished ones too, and with the
// resources that they ask for rather than those that they were allocated.
func (s *State) Given() []*v1.Pod { return slices.Clone(s.given) }

// PartlyRead returns the counted pods whose shares may rest on a field that
// nodefit cannot read, such as one that the linked k8s.io/api lacks.
func (s *State) PartlyRead() []*v1.Pod { return s.partlyRead }

// Pod returns the counted pod with the given UID, or nil. A static pod has its
// own UID, not its mirror's. In a Verbatim state the result is always nil.
func (s *State) Pod(uid types.UID) *v1.Pod {
	if s.verbatim {
		return nil
	}
	if i, ok := s.residents.position(uid); ok {
		return s.podOf(s.residents.list[i])
	}
	return nil
}

// Holdings returns what the CPU, memory and device managers have given out.
func (s *State) Holdings() Holdings { return s.holdings }
