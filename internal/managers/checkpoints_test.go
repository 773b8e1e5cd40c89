package managers

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
)

type listed []nodestate.Assignment

func (l listed) Assignments() []nodestate.Assignment { return l }

func TestTotalsGoWithTheCheckpointsOwnEntries(t *testing.T) {
	state := nodestate.New(&v1.Node{}, nil, nodestate.Facts{
		Machine: &nodestate.Machine{CPUs: []nodestate.CPU{{ID: 0}, {ID: 1}, {ID: 2}}},
		Checkpoints: &nodestate.Checkpoints{
			Assignments: []nodestate.Assignment{{Pod: "u", CPUs: []int{1}}}, SharedCPUs: []int{0},
			MemoryAccounts: map[int]nodestate.MemoryAccount{0: {Blocks: 1}},
		},
	})
	if got := Recorded(state).State; got.Memory[0].Blocks != 1 || got.SharedCPUs.String() != "0" || got.WithheldCPUs.String() != "2" {
		t.Errorf("from the checkpoints: got %+v", got)
	}
	if got := Recorded(state.WithHoldings(listed{})).State; got.Memory != nil || !got.SharedCPUs.IsEmpty() || !got.WithheldCPUs.IsEmpty() {
		t.Errorf("from a caller's holdings: got %+v, want nothing held", got)
	}
}

func TestMemoryIsReusedUnreadBefore137(t *testing.T) {
	for version, want := range map[string]bool{"v1.34.3": true, "v1.36.3": true, "v1.37.2": false} {
		if got := Behaviours(release.For(version, nil)).MemoryReuseBeforeReading; got != want {
			t.Errorf("%s: got %t", version, got)
		}
	}
}
