package report

import (
	"io"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/nodestate"
)

// Ledgers is the document that the node command prints.
type Ledgers struct {
	Header
	Nodes []Ledger `json:"nodes,omitzero"`
}

// Ledger is what a node holds, as its kubelet counts it.
type Ledger struct {
	Node           string     `json:"node"`
	KubeletVersion string     `json:"kubeletVersion"`
	OS             v1.OSName  `json:"os"`
	Resources      []Account  `json:"resources"`
	HostPorts      []HostPort `json:"hostPorts,omitempty"`
	Topology       *Topology  `json:"topology,omitempty"`

	Pressure      []v1.NodeConditionType `json:"pressure,omitempty"`
	Taints        []Taint                `json:"taints,omitempty"`
	Unschedulable bool                   `json:"unschedulable,omitempty"`
	// Partitioning is set if anything points to workload partitioning.
	Partitioning *Partitioning `json:"partitioning,omitempty"`
	// Unreadable holds, by source, why it could not be read.
	Unreadable map[nodestate.Source]string `json:"unreadable,omitempty"`
}

// Account is one resource, in millicores for CPU and whole units for the rest.
type Account struct {
	Resource v1.ResourceName `json:"resource"`
	// Allocatable is absent if the Node does not list the resource, or is not known.
	Allocatable *int64   `json:"allocatable,omitempty"`
	Used        int64    `json:"used"`
	Holders     []Holder `json:"holders"`
	// SchedulerUsed is the scheduler's sum, and Disputed the pods that it counts
	// otherwise. Both are absent if there are none.
	SchedulerUsed *int64    `json:"schedulerUsed,omitempty"`
	Disputed      []Dispute `json:"disputed,omitempty"`
}

// Dispute is a pod that the kubelet and the scheduler count differently.
type Dispute struct {
	Pod       string `json:"pod"`
	Kubelet   int64  `json:"kubelet"`
	Scheduler int64  `json:"scheduler"`
	Cause     string `json:"cause"`
}

// WriteLedgers writes a Ledgers.
func WriteLedgers(w io.Writer, format Format, header Header, ledgers []Ledger) error {
	header.APIVersion, header.Kind = APIVersion, "Ledgers"
	return encode(w, format, Ledgers{Header: header}, "nodes", slices.Values(ledgers))
}

// LedgerOf draws up a node's ledger.
func LedgerOf(n simulate.Node, partitioning Switches) Ledger {
	state, node := n.Kubelet, n.Kubelet.Node()
	ledger := Ledger{
		Node: node.Name, KubeletVersion: state.KubeletVersion(), OS: state.OS(), Topology: topologyOf(state),
		Unschedulable: node.Spec.Unschedulable, Partitioning: partitioningOf(state, partitioning), Unreadable: state.Facts().Unreadable,
	}
	_, nodeUnknown := ledger.Unreadable[nodestate.SourceNode]
	for _, name := range resourcesOf(state) {
		account := Account{Resource: name, Used: state.Used(name), Holders: holdersOf(name, state.Holders(name))}
		if allocatable, listed := state.Allocatable(name); listed {
			account.Allocatable = &allocatable
		}
		if disputed := disputes(n, name); len(disputed) > 0 && !nodeUnknown {
			account.SchedulerUsed, account.Disputed = new(n.Scheduler.Used(name)), disputed
		}
		ledger.Resources = append(ledger.Resources, account)
	}
	for _, held := range state.HostPorts() {
		ledger.HostPorts = append(ledger.HostPorts, hostPortOf(held))
	}
	for _, c := range node.Status.Conditions {
		if c.Status == v1.ConditionTrue && slices.Contains([]v1.NodeConditionType{v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure}, c.Type) {
			ledger.Pressure = append(ledger.Pressure, c.Type)
		}
	}
	for _, taint := range node.Spec.Taints {
		ledger.Taints = append(ledger.Taints, taintOf(taint))
	}
	return ledger
}

// resourcesOf returns the resources that the node lists or its pods ask for.
func resourcesOf(state *nodestate.State) []v1.ResourceName {
	var scalars []v1.ResourceName
	for name := range footprint.Scalars(state.Node().Status.Allocatable) {
		scalars = append(scalars, name)
	}
	for _, pod := range state.Pods() {
		for c := range footprint.Containers(&pod.Spec) {
			for name := range footprint.Scalars(c.Resources.Requests) {
				scalars = append(scalars, name)
			}
		}
	}
	slices.Sort(scalars)
	scalars = slices.DeleteFunc(slices.Compact(scalars), func(name v1.ResourceName) bool { return name == v1.ResourcePods })
	return append([]v1.ResourceName{v1.ResourcePods, v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage}, scalars...)
}

func disputes(n simulate.Node, name v1.ResourceName) (disputed []Dispute) {
	shares := func(state *nodestate.State) map[string]int64 {
		amounts := map[string]int64{}
		for _, holder := range state.Holders(name) {
			amounts[footprint.Name(holder.Pod)] = holder.Amount
		}
		return amounts
	}
	kubelet, scheduler := shares(n.Kubelet), shares(n.Scheduler)
	causes := map[string]string{}
	for _, pod := range n.Kubelet.Pods() {
		causes[footprint.Name(pod)] = "static, with no mirror pod"
	}
	for _, pod := range n.Scheduler.Pods() {
		if causes[footprint.Name(pod)] = "resize not accepted"; footprint.IsMirror(pod) {
			causes[footprint.Name(pod)] = "its mirror pod differs"
		}
	}
	for _, pod := range slices.Sorted(maps.Keys(causes)) {
		if kubelet[pod] != scheduler[pod] {
			disputed = append(disputed, Dispute{pod, kubelet[pod], scheduler[pod], causes[pod]})
		}
	}
	return disputed
}
