package predicates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// Misalignment is the evidence that the resource managers cannot place a pod.
type Misalignment struct {
	// Container could not be placed. It is empty if the pod is aligned as a whole.
	Container string `json:"container,omitempty"`
	// Demands had to be met together. If none is Short, each fits by itself, but
	// not on the same NUMA nodes as the others.
	Demands []Demand `json:"demands,omitempty"`
	// Earlier is what the pod's containers before that one would have taken.
	Earlier []nodestate.Assignment `json:"earlier,omitempty"`
	// Rule says which setting or circumstance refuses the pod, other than the
	// topology policy or a plain shortage.
	Rule string `json:"rule,omitempty"`
	// Bug describes the kubelet's fault, if the refusal comes from one.
	Bug string `json:"bug,omitempty"`
}

// Demand is a request for whole CPUs, bytes or devices, beside what there is to give.
type Demand struct {
	Resource v1.ResourceName `json:"resource"`
	Asked    int64           `json:"asked"`
	// Free is what each NUMA node could give, and FreeInAll what the machine could.
	// Free is nil if the NUMA nodes of the devices are not known.
	Free      map[int]int64 `json:"free,omitempty"`
	FreeInAll int64         `json:"freeInAll"`
	// Short says that the request cannot be met even by itself. WouldFit is the
	// most that could be.
	Short    bool  `json:"short,omitempty"`
	WouldFit int64 `json:"wouldFit"`
	// Width is how many NUMA nodes the request may span, or 0 for any number.
	Width int `json:"width,omitempty"`
	// TiedTo are the NUMA nodes to which an init container ties the request.
	TiedTo []int `json:"tiedTo,omitempty"`
}

// Placement is the evidence of where an admitted pod's containers land.
type Placement struct {
	Assignments []nodestate.Assignment `json:"assignments"`
	// Varies says that the kubelet's pick of devices, or their unknown places, may lead to other NUMA nodes.
	Varies bool `json:"varies,omitempty"`
	// After is the node's holdings with the pod's, or nil without checkpoints.
	After nodestate.Holdings `json:"-"`
}

func (m Misalignment) String() string {
	subject := "the pod"
	if m.Container != "" {
		subject = "container " + m.Container
	}
	demands := slices.DeleteFunc(slices.Clone(m.Demands), func(d Demand) bool { return !d.Short })
	text := subject + " needs "
	if len(demands) == 0 && len(m.Demands) > 1 {
		demands, text = m.Demands, subject+" finds no NUMA nodes that have all it needs: "
	} else if len(demands) == 0 {
		demands = m.Demands
	}
	var parts []string
	for _, demand := range demands {
		parts = append(parts, demand.String())
	}
	if text += strings.Join(parts, "; and "); len(parts) == 0 {
		text = subject + " cannot be placed"
	}
	if m.Rule != "" {
		text = m.Rule + ": " + text
	}
	if len(m.Earlier) > 0 {
		text += ". Before it, in this pod, " + Placement{Assignments: m.Earlier}.String()
	}
	if m.Bug != "" {
		text += ". Kubelet bug: " + m.Bug
	}
	return text
}

func (d Demand) String() string {
	amount := func(n int64) string {
		if d.Resource == v1.ResourceCPU {
			n *= 1000
		}
		return words.Amount(d.Resource, n)
	}
	text := amount(d.Asked) + " " + string(d.Resource)
	if d.Resource == v1.ResourceCPU {
		text = words.Count(int(d.Asked), "exclusive CPU")
	}
	if d.Width > 0 {
		text += " on " + words.Count(d.Width, "NUMA node")
	}
	if len(d.TiedTo) > 0 {
		text += ", tied by an init container to node " + cpuset.New(d.TiedTo...).String()
	}
	free := []string{amount(d.FreeInAll) + " free in all"}
	for _, id := range slices.Sorted(maps.Keys(d.Free)) {
		free = append(free, fmt.Sprintf("%s on node %d", amount(d.Free[id]), id))
	}
	text += " (" + strings.Join(free, ", ") + ")"
	// Where devices of unknown nodes must be aligned, WouldFit is only a bound.
	if fits := managers.Requestable(d.Resource, d.WouldFit); d.Short && !fits.IsZero() && (d.Free != nil || d.Width == 0) {
		text += ", where " + fits.String() + " would fit"
	}
	return text
}

func (p Placement) String() string {
	var containers []string
	for _, a := range p.Assignments {
		containers = append(containers, a.Container+" gets "+describeAssignment(a))
	}
	text := strings.Join(containers, "; ")
	if p.Varies {
		text += " (or other NUMA nodes, depending on the devices)"
	}
	return text
}

func describeAssignment(a nodestate.Assignment) string {
	var parts []string
	if len(a.CPUs) > 0 {
		parts = append(parts, "CPUs "+cpuset.New(a.CPUs...).String())
	}
	for _, block := range a.Memory {
		parts = append(parts, fmt.Sprintf("%s %s of node %s", words.Amount(block.Resource, block.Bytes), block.Resource, cpuset.New(block.NUMANodes...)))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Devices)) {
		parts = append(parts, fmt.Sprintf("%d %s", len(a.Devices[name]), name))
	}
	text := words.List(parts)
	if len(a.NUMANodes) > 0 {
		text += ", aligned to NUMA node " + cpuset.New(a.NUMANodes...).String()
	}
	return text
}
