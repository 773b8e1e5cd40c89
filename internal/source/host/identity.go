package host

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/nodestate"
)

// identify gives static pods the UIDs that the kubelet knows them by, so that
// their checkpoint entries do not look stale. Those UIDs hash the kubelet's
// internal types, and can only be looked up. A pod keeps its stand-in unless one
// UID is its alone.
func (h *Host) identify(pods []*v1.Pod) {
	logged := h.loggedPods()
	unlogged := h.recordedUIDs()
	for _, uids := range logged {
		unlogged.Delete(uids...)
	}
	candidates, claims := make([][]types.UID, len(pods)), map[types.UID]int{}
	for i, pod := range pods {
		candidates[i] = h.candidateUIDs(pod, logged[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}], unlogged)
		for _, uid := range candidates[i] {
			claims[uid]++
		}
	}
	for i, pod := range pods {
		if uids := candidates[i]; len(uids) == 1 && claims[uids[0]] == 1 {
			pod.UID, pod.Annotations[hashAnnotation] = uids[0], string(uids[0])
		}
	}
}

// candidateUIDs trusts a single log folder. Each edit of a manifest leaves another
// behind, and logs may be cleared, so otherwise the checkpoints decide.
func (h *Host) candidateUIDs(pod *v1.Pod, logged []types.UID, unlogged sets.Set[types.UID]) []types.UID {
	logged = slices.DeleteFunc(slices.Clone(logged), func(uid types.UID) bool { return !managers.IsStaticUID(uid) })
	if len(logged) == 1 {
		return logged
	}
	recorded := h.recordedUIDs().Intersection(sets.New(logged...))
	if len(logged) == 0 {
		recorded = unlogged
	}
	return slices.DeleteFunc(sets.List(recorded), func(uid types.UID) bool { return !couldOwn(pod, uid, h.Facts.Checkpoints) })
}

// recordedUIDs returns the static pods that the checkpoints name.
func (h *Host) recordedUIDs() sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	if checkpoints := h.Facts.Checkpoints; checkpoints != nil {
		uids = sets.KeySet(checkpoints.Allocations)
		for _, a := range checkpoints.Assignments {
			uids.Insert(a.Pod)
		}
	}
	return sets.New(slices.DeleteFunc(uids.UnsortedList(), func(uid types.UID) bool { return !managers.IsStaticUID(uid) })...)
}

// couldOwn reports whether every entry of uid agrees with a container of the pod.
func couldOwn(pod *v1.Pod, uid types.UID, checkpoints *nodestate.Checkpoints) bool {
	requests := map[string]v1.ResourceList{}
	for c := range footprint.Containers(&pod.Spec) {
		requests[c.Name] = c.Resources.Requests
	}
	for name, allocated := range checkpoints.Allocations[uid].Containers {
		if asked, named := requests[name]; !named || !equality.Semantic.DeepEqual(asked, allocated.Requests) {
			return false
		}
	}
	return !slices.ContainsFunc(checkpoints.Assignments, func(a nodestate.Assignment) bool {
		asked, named := requests[a.Container]
		return a.Pod == uid && a.Container != "" && (!named || len(a.CPUs) > 0 && int64(len(a.CPUs)) != asked.Cpu().Value())
	})
}

// loggedPods returns the UIDs in the log folders' names, NAMESPACE_NAME_UID.
func (h *Host) loggedPods() map[types.NamespacedName][]types.UID {
	logged := map[types.NamespacedName][]types.UID{}
	entries, _ := h.root.list(h.logsDir) // every caller can do without
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "_"); len(parts) == 3 {
			name := types.NamespacedName{Namespace: parts[0], Name: parts[1]}
			logged[name] = append(logged[name], types.UID(parts[2]))
		}
	}
	return logged
}
