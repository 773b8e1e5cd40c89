package nodestate

import (
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
)

// uidIndex finds residents by UID. Many states are asked only once, and a scan
// costs far less than filling a map, so the map waits for the second question.
type uidIndex struct {
	asked     atomic.Bool
	fill      sync.Once
	positions map[types.UID]int
}

// position returns where the pod with that UID is among the residents.
func (s *State) position(uid types.UID) (int, bool) {
	index := s.byUID
	if index == nil || uid == "" {
		return 0, false
	}
	if !index.asked.Load() {
		index.asked.Store(true)
		i := slices.IndexFunc(s.residents, func(r resident) bool { return r.pod.UID == uid })
		return i, i >= 0
	}
	index.fill.Do(func() {
		index.positions = make(map[types.UID]int, len(s.residents))
		for i, r := range slices.Backward(s.residents) {
			index.positions[r.pod.UID] = i
		}
	})
	i, ok := index.positions[uid]
	return i, ok
}
