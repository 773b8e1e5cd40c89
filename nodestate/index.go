package nodestate

import (
	"hash/maphash"
	"math/bits"

	"k8s.io/apimachinery/pkg/types"
)

// uidIndex finds residents by UID. It is a hash table of their positions,
// counted from 1, because filling a map takes a tenth of the time of New.
type uidIndex []int32

var uidSeed = maphash.MakeSeed()

func indexByUID(residents []resident) uidIndex {
	index := make(uidIndex, 2<<bits.Len(uint(len(residents)))) // at most half full
	for i := range residents {
		if uid := residents[i].pod.UID; uid != "" {
			*index.slot(residents, uid) = int32(i + 1)
		}
	}
	return index
}

// slot returns the entry for uid, or the empty one where it belongs.
func (x uidIndex) slot(residents []resident, uid types.UID) *int32 {
	for hash := maphash.String(uidSeed, string(uid)); ; hash++ {
		if slot := &x[hash&uint64(len(x)-1)]; *slot == 0 || residents[*slot-1].pod.UID == uid {
			return slot
		}
	}
}

// position returns where the pod with that UID is among the residents.
func (s *State) position(uid types.UID) (int, bool) {
	if len(s.byUID) == 0 {
		return 0, false
	}
	i := int(*s.byUID.slot(s.residents, uid)) - 1
	return i, i >= 0
}
