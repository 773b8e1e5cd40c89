package report

import (
	"io"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/ledger"
	"github.com/nodefit/nodefit/nodestate"
)

// Ledgers is the document that the node command prints.
type Ledgers struct {
	Header
	Nodes []Ledger `json:"nodes,omitzero"`
}

// Ledger is what a node holds, as its kubelet counts it.
type Ledger struct {
	Node           string           `json:"node"`
	KubeletVersion string           `json:"kubeletVersion"`
	OS             v1.OSName        `json:"os"`
	Resources      []Account        `json:"resources"`
	HostPorts      []HostPort       `json:"hostPorts,omitempty"`
	Topology       *ledger.Topology `json:"topology,omitempty"`

	Pressure      []v1.NodeConditionType `json:"pressure,omitempty"`
	Taints        []Taint                `json:"taints,omitempty"`
	Unschedulable bool                   `json:"unschedulable,omitempty"`
	// Partitioning is set if anything points to workload partitioning.
	Partitioning *ledger.Partitioning `json:"partitioning,omitempty"`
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
	SchedulerUsed *int64           `json:"schedulerUsed,omitempty"`
	Disputed      []ledger.Dispute `json:"disputed,omitempty"`
}

// WriteLedgers writes a Ledgers.
func WriteLedgers(w io.Writer, format Format, header Header, ledgers []Ledger) error {
	header.APIVersion, header.Kind = APIVersion, "Ledgers"
	return encode(w, format, Ledgers{Header: header}, "nodes", slices.Values(ledgers))
}

// LedgerOf gives a ledger the form in which it is printed.
func LedgerOf(l ledger.Ledger) Ledger {
	node := l.State.Node()
	printed := Ledger{
		Node: node.Name, KubeletVersion: l.State.KubeletVersion(), OS: l.State.OS(), Topology: l.Topology, Pressure: l.Pressure,
		Unschedulable: node.Spec.Unschedulable, Partitioning: l.Partitioning, Unreadable: l.State.Facts().Unreadable,
	}
	for _, a := range l.Accounts {
		printed.Resources = append(printed.Resources, Account{a.Resource, a.Allocatable, a.Used, holdersOf(a.Resource, a.Holders), a.SchedulerUsed, a.Disputed})
	}
	for _, held := range l.State.HostPorts() {
		printed.HostPorts = append(printed.HostPorts, hostPortOf(held))
	}
	for _, taint := range node.Spec.Taints {
		printed.Taints = append(printed.Taints, taintOf(taint))
	}
	return printed
}
