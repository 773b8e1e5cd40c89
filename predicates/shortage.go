package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// Shortage is the evidence that a node has too little of a resource left.
// Amounts are in millicores for CPU and in whole units for the rest.
type Shortage struct {
	Resource  v1.ResourceName `json:"resource"`
	Requested int64           `json:"requested"`
	Used      int64           `json:"used"`
	// Allocatable is what the kubelet's message calls capacity.
	Allocatable int64 `json:"allocatable"`

	// holders is asked only when needed, as listing them costs more than the check.
	holders interface {
		Holders(v1.ResourceName) []nodestate.Holder
	}
}

// Free returns how much the node has left.
func (s Shortage) Free() int64 { return max(s.Allocatable-s.Used, 0) }

// Missing returns how much other pods would have to give up.
func (s Shortage) Missing() int64 { return s.Requested - (s.Allocatable - s.Used) }

// Holders returns the pods that make up Used, largest share first.
func (s Shortage) Holders() []nodestate.Holder {
	if s.holders == nil {
		return nil
	}
	return s.holders.Holders(s.Resource)
}

func (s Shortage) String() string {
	if s.Resource == v1.ResourcePods {
		return fmt.Sprintf("the node takes %d pods and has %d", s.Allocatable, s.Used)
	}
	amount := func(n int64) string { return words.Amount(s.Resource, n) }
	return fmt.Sprintf("asks %s, %s of %s free, short by %s", amount(s.Requested), amount(s.Free()), amount(s.Allocatable), amount(s.Missing()))
}

func (s Shortage) kubeletMessage() string {
	return fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", s.Resource, s.Requested, s.Used, s.Allocatable)
}
