package nodestate

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// roster is a state's residents. States that grew one from another share an
// array, each seeing its own start of it, so that adding n pods in turn costs n.
type roster struct {
	list   []*resident
	shared *sharedRoster
}

type sharedRoster struct {
	sync.Mutex
	longest []*resident
	// Many states are asked only once, and a scan costs far less than filling a
	// map, so positions waits for the second question.
	asked     bool
	positions map[types.UID]int
}

func rosterOf(list []*resident) roster { return roster{list, &sharedRoster{longest: list}} }

// plus returns the roster with one more resident at its end.
func (r roster) plus(added *resident) roster {
	s := r.shared
	s.Lock()
	defer s.Unlock()
	if len(s.longest) > len(r.list) { // another state has taken the next place
		return rosterOf(append(slices.Clip(r.list), added))
	}
	s.longest = append(s.longest, added)
	if _, listed := s.positions[added.pod.UID]; s.positions != nil && !listed {
		s.positions[added.pod.UID] = len(r.list)
	}
	return roster{s.longest, s}
}

// position returns where the first pod with that UID is.
func (r roster) position(uid types.UID) (int, bool) {
	s := r.shared
	if s == nil || uid == "" {
		return 0, false
	}
	s.Lock()
	defer s.Unlock()
	if !s.asked {
		s.asked = true
		for i := range r.list {
			if r.list[i].pod.UID == uid {
				return i, true
			}
		}
		return 0, false
	}
	if s.positions == nil {
		s.positions = make(map[types.UID]int, len(s.longest))
		for i, resident := range slices.Backward(s.longest) {
			s.positions[resident.pod.UID] = i
		}
	}
	i, ok := s.positions[uid]
	return i, ok && i < len(r.list)
}
