package nodestate

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// Holder is a pod with its share of one resource.
type Holder struct {
	Pod    *v1.Pod `json:"pod"`
	Amount int64   `json:"amount"`
	// OverheadTwice says that Amount includes the pod's overhead twice, which is
	// a bug of the node's kubelet release.
	OverheadTwice bool `json:"overheadTwice,omitempty"`
}

// PortHolder is a container with a host port that it reserves.
type PortHolder struct {
	Pod       *v1.Pod          `json:"pod"`
	Container string           `json:"container"`
	Port      v1.ContainerPort `json:"port"`
}

// Allocatable returns how much of a resource the node offers to pods, and
// whether the Node lists it at all. Like every amount in this package, it is in
// millicores for CPU and in whole units for the rest.
func (s *State) Allocatable(name v1.ResourceName) (amount int64, listed bool) {
	for i := range s.offers {
		if o := &s.offers[i]; o.name == name {
			return o.amount, o.listed
		}
	}
	return allocatableOf(s.node, name)
}

// offer is a node's allocatable amount of a resource that nearly every pod needs.
type offer struct {
	name   v1.ResourceName
	amount int64
	listed bool
}

func offersOf(node *v1.Node) [3]offer {
	offers := [...]offer{{name: v1.ResourcePods}, {name: v1.ResourceCPU}, {name: v1.ResourceMemory}}
	for i := range offers {
		offers[i].amount, offers[i].listed = allocatableOf(node, offers[i].name)
	}
	return offers
}

func allocatableOf(node *v1.Node, name v1.ResourceName) (amount int64, listed bool) {
	q, listed := node.Status.Allocatable[name]
	if q.Sign() <= 0 {
		return 0, listed
	}
	return footprint.Amount(name, q), true
}

// Used returns how much of a resource the kubelet counts as taken. A sum beyond
// int64 is math.MaxInt64.
func (s *State) Used(name v1.ResourceName) int64 {
	if name == v1.ResourcePods {
		return int64(len(s.residents.list))
	}
	return s.used.Of(name)
}

// Holders returns the pods that hold some of a resource, largest share first.
func (s *State) Holders(name v1.ResourceName) []Holder {
	return s.LargestHolders(name, len(s.residents.list))
}

// LargestHolders returns the first few of Holders, for much less work.
func (s *State) LargestHolders(name v1.ResourceName, most int) []Holder {
	var holders []Holder
	// Sorting whenever the list has doubled keeps it short, and gives a bar that most pods miss.
	bar := int64(1)
	trim := func() {
		slices.SortStableFunc(holders, largestFirst)
		if len(holders) > most {
			holders, bar = holders[:max(most, 0)], holders[max(most, 0)].Amount
		}
	}
	for _, r := range s.residents.list {
		amount := int64(1)
		if name != v1.ResourcePods {
			amount = r.held.Of(name)
		}
		if amount >= bar {
			if holders = append(holders, Holder{Pod: s.podOf(r), Amount: amount}); len(holders)/2 > most {
				trim()
			}
		}
	}
	trim()
	for i := range holders {
		holders[i].OverheadTwice = name != v1.ResourcePods && s.rules.CountsOverheadTwice(holders[i].Pod, name)
	}
	return holders
}

func largestFirst(a, b Holder) int {
	if a.Amount != b.Amount {
		return cmp.Compare(b.Amount, a.Amount)
	}
	return cmp.Or(strings.Compare(a.Pod.Namespace, b.Pod.Namespace), strings.Compare(a.Pod.Name, b.Pod.Name))
}

// HostPorts returns every reserved host port, in order of port number.
func (s *State) HostPorts() []PortHolder { return s.ports }

func (s *State) appendPorts(ports []PortHolder, r *resident) []PortHolder {
	if r.hasPorts {
		for container, port := range s.rules.HostPorts(r.pod) {
			ports = append(ports, PortHolder{Pod: s.podOf(r), Container: container.Name, Port: *port})
		}
	}
	return ports
}

func sortPorts(ports []PortHolder) {
	slices.SortStableFunc(ports, func(a, b PortHolder) int { return cmp.Compare(a.Port.HostPort, b.Port.HostPort) })
}
