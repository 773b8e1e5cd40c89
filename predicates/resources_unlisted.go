package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// unlistedHolders doubts a fit that holds only if some pods are gone which the
// state lacks, and for which the kubelet still has a folder and an allocation.
func unlistedHolders(in Input, requested *footprint.Amounts) []Finding {
	checkpoints := in.State.Facts().Checkpoints
	if checkpoints == nil || len(checkpoints.PodFolders) == 0 {
		return nil
	}
	var uids []string
	held := map[v1.ResourceName]int64{}
	for _, uid := range checkpoints.PodFolders {
		allocation, allocated := checkpoints.Allocations[uid]
		// A static pod is counted by its manifest, perhaps under another UID.
		if !allocated || uid == in.Pod.UID || managers.IsStaticUID(uid) {
			continue
		}
		uids = append(uids, string(uid))
		for _, resources := range allocation.Containers {
			for name, q := range resources.Requests {
				held[name] = footprint.Sum(held[name], footprint.Amount(name, q))
			}
		}
	}
	for name, amount := range requested.All() {
		allocatable, _ := in.State.Allocatable(name)
		if free := allocatable - in.State.Used(name); amount <= free && amount > free-held[name] {
			text := fmt.Sprintf("the pod's %s fits only if pod %s is gone: the state has no such UID, but the kubelet still has a folder and an allocation for it", name, words.Some(uids, 3))
			return []Finding{noted(note.UnlistedPods, text, in.fetch(nodestate.SourcePods))}
		}
	}
	return nil
}
