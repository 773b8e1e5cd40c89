package simulate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/scheduler"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

// Node is one node as its kubelet and the scheduler each count it. It never changes.
type Node struct {
	Kubelet, Scheduler *nodestate.State
}

// NewNode returns a node with the pods that are bound to it.
func NewNode(node *v1.Node, pods []*v1.Pod, facts nodestate.Facts) Node {
	pods = withDistinctUIDs(pods)
	return Node{nodestate.New(node, pods, facts), scheduler.NewState(node, pods, facts)}
}

// withDistinctUIDs mends state in which a pod was copied with its UID, so that
// removing one does not remove both.
func withDistinctUIDs(pods []*v1.Pod) []*v1.Pod {
	seen := make(map[types.UID]bool, len(pods))
	distinct := slices.Clone(pods)
	for i, pod := range pods {
		if pod.UID != "" && seen[pod.UID] {
			copied := *pod
			copied.UID += types.UID("/" + footprint.Name(pod))
			distinct[i] = &copied
		}
		seen[pod.UID] = true
	}
	return distinct
}

// Name returns the Node's name.
func (n Node) Name() string { return n.Kubelet.Node().Name }

// With returns the node with pod counted, whether it fits or not, in place of
// any pod with its UID.
func (n Node) With(pod *v1.Pod) Node {
	return Node{n.Kubelet.Counting(pod), n.Scheduler.With(pod)}
}

// Without returns the node without the pods. It goes by UID, since the made-up
// names of two workloads' pods can be the same, and otherwise by name, since a
// static pod and its mirror differ in UID.
func (n Node) Without(pods ...*v1.Pod) Node {
	keys := make([]*v1.Pod, len(pods))
	for i, pod := range pods {
		if keys[i] = pod; n.Kubelet.Pod(pod.UID) == nil || footprint.IsStatic(pod) {
			keys[i] = &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
		}
	}
	return Node{n.Kubelet.NotCounting(keys...), n.Scheduler.NotCounting(keys...)}
}

// After returns the node as a result leaves it. A pod whose verdict is unknown
// is taken to stay, so that its share never looks free to the next.
func (n Node) After(r *Result) Node {
	if r.Kubelet == nil || r.RefusedBy == Scheduler {
		return n
	}
	d := *r.Kubelet
	d.Verdict = r.Verdict
	return n.apply(d)
}

func (n Node) apply(d lifecycle.Decision) Node { return Node{d.Apply(n.Kubelet), d.Apply(n.Scheduler)} }

// load is the mean share of CPU and memory in use, by which the scheduler spreads pods.
func (n Node) load() (sum float64) {
	for _, name := range [...]v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
		allocatable, _ := n.Scheduler.Allocatable(name)
		sum += float64(n.Scheduler.Used(name)) / float64(max(allocatable, 1))
	}
	return sum / 2
}
