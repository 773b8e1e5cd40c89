package managers

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// Unlisted is the pods that a state lacks, and for which its kubelet still has
// both a folder and an entry in a checkpoint.
type Unlisted struct {
	uids []string
	// Held is what the entries give them.
	Held map[v1.ResourceName]int64
}

// UnlistedIn leaves out the subject, which may be nil.
func UnlistedIn(state *nodestate.State, subject *v1.Pod) (u Unlisted) {
	checkpoints := state.Facts().Checkpoints
	if checkpoints == nil {
		return u
	}
	for _, uid := range checkpoints.PodFolders {
		// A static pod is counted by its manifest, perhaps under another UID.
		if IsStaticUID(uid) || subject != nil && uid == subject.UID {
			continue
		}
		held := map[v1.ResourceName]int64{}
		for _, resources := range checkpoints.Allocations[uid].Containers {
			for name, q := range resources.Requests {
				held[name] = footprint.Sum(held[name], footprint.Amount(name, q))
			}
		}
		if len(held) == 0 {
			for _, a := range checkpoints.Assignments {
				if a.Pod == uid && len(a.CPUs) > 0 {
					held[v1.ResourceCPU] += 1000 * int64(len(a.CPUs))
				}
			}
		}
		u.add(string(uid), held)
	}
	return u
}

func (u *Unlisted) add(uid string, held map[v1.ResourceName]int64) {
	if len(held) == 0 {
		return
	}
	if u.uids = append(u.uids, uid); u.Held == nil {
		u.Held = map[v1.ResourceName]int64{}
	}
	for name, amount := range held {
		u.Held[name] = footprint.Sum(u.Held[name], amount)
	}
}

// Gap returns the note on them, which starts with lead, if there are any.
func (u Unlisted) Gap(lead string) note.List {
	if u.uids == nil {
		return nil
	}
	return note.List{{Code: note.UnlistedPods, Fetch: note.FetchState,
		Text: lead + " only if pod " + words.Some(u.uids, listedNames) + " is gone: the state has no such UID, but the kubelet still has a folder and an entry for it"}}
}
