// Package ledger works out what a node holds, as its kubelet counts it, and where
// the scheduler or the cluster's settings disagree.
package ledger

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/nodestate"
)

// Ledger is what a node holds.
type Ledger struct {
	// State is the kubelet's.
	State    *nodestate.State
	Accounts []Account
	// Topology is nil if the managers hand nothing out, or too little is known.
	Topology *Topology
	Pressure []v1.NodeConditionType
	// Partitioning is nil unless something points to workload partitioning.
	Partitioning *Partitioning
}

// Account is one resource, in millicores for CPU and whole units for the rest.
type Account struct {
	Resource v1.ResourceName
	// Allocatable is nil if the Node does not list the resource, or is not known.
	Allocatable *int64
	Used        int64
	Holders     []nodestate.Holder
	// SchedulerUsed is the scheduler's sum, and Disputed the pods that it counts
	// otherwise. Both are nil if there are none.
	SchedulerUsed *int64
	Disputed      []Dispute
}

// Dispute is a pod that the kubelet and the scheduler count differently.
type Dispute struct {
	Pod       string `json:"pod"`
	Kubelet   int64  `json:"kubelet"`
	Scheduler int64  `json:"scheduler"`
	Cause     string `json:"cause"`
}

var pressures = []v1.NodeConditionType{v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure}

// Of draws up the ledger of one of inv's nodes, from its kubelet's and the scheduler's view of it.
func Of(inv *inventory.Inventory, kubelet, scheduler *nodestate.State) Ledger {
	node := kubelet.Node()
	ledger := Ledger{State: kubelet, Topology: TopologyOf(kubelet), Partitioning: partitioningOf(kubelet, switchesOf(inv, node.Name))}
	_, nodeUnknown := kubelet.Facts().Unreadable[nodestate.SourceNode]
	for _, name := range resourcesOf(kubelet) {
		account := Account{Resource: name, Used: kubelet.Used(name), Holders: kubelet.Holders(name)}
		if allocatable, listed := kubelet.Allocatable(name); listed {
			account.Allocatable = &allocatable
		}
		if disputed := disputes(kubelet, scheduler, name); len(disputed) > 0 && !nodeUnknown {
			account.SchedulerUsed, account.Disputed = new(scheduler.Used(name)), disputed
		}
		ledger.Accounts = append(ledger.Accounts, account)
	}
	for _, c := range node.Status.Conditions {
		if c.Status == v1.ConditionTrue && slices.Contains(pressures, c.Type) {
			ledger.Pressure = append(ledger.Pressure, c.Type)
		}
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

func disputes(byKubelet, byScheduler *nodestate.State, name v1.ResourceName) (disputed []Dispute) {
	shares := func(state *nodestate.State) map[string]int64 {
		amounts := map[string]int64{}
		for _, holder := range state.Holders(name) {
			amounts[footprint.Name(holder.Pod)] = holder.Amount
		}
		return amounts
	}
	kubelet, scheduler := shares(byKubelet), shares(byScheduler)
	causes := map[string]string{}
	for _, pod := range byKubelet.Pods() {
		causes[footprint.Name(pod)] = "static, with no mirror pod"
	}
	for _, pod := range byScheduler.Pods() {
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
