package nodestate

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
)

// activePods works out the kubelet's own list of pods from the API server's.
func (s *State) activePods(pods []*v1.Pod) []resident {
	active := make([]resident, 0, len(pods)+len(s.facts.StaticPods))
	unmirrored := slices.Clone(s.facts.StaticPods)
	for _, pod := range pods {
		if pod == nil || pod.Spec.NodeName != "" && s.node.Name != "" && pod.Spec.NodeName != s.node.Name {
			continue
		}
		if !footprint.IsMirror(pod) {
			if !footprint.IsFinished(pod) {
				active = s.measure(active, s.asAllocated(footprint.AsStored(pod)))
			}
			continue
		}
		var manifest *v1.Pod
		if i := slices.IndexFunc(unmirrored, func(p *v1.Pod) bool { return p.Name == pod.Name && p.Namespace == pod.Namespace }); i >= 0 {
			manifest = unmirrored[i]
			unmirrored = slices.Delete(unmirrored, i, i+1)
		}
		if !footprint.IsFinished(pod) {
			active = s.measure(active, s.staticPod(pod, manifest))
		}
	}
	return s.measure(active, unmirrored...)
}

// staticPod returns the pod that a mirror stands for. The manifest may be nil.
func (s *State) staticPod(mirror, manifest *v1.Pod) *v1.Pod {
	uid := types.UID(cmp.Or(mirror.Annotations[footprint.HashAnnotation], mirror.Annotations[v1.MirrorPodAnnotationKey], string(mirror.UID)))
	if manifest != nil {
		pod := *manifest
		pod.UID, pod.CreationTimestamp = uid, mirror.CreationTimestamp
		return &pod
	}
	pod := *mirror
	pod.UID = uid
	pod = *s.withAllocation(&pod) // the mirror may have been given defaults
	pod.Status = v1.PodStatus{Phase: v1.PodPending}
	pod.Annotations = maps.Clone(mirror.Annotations)
	delete(pod.Annotations, v1.MirrorPodAnnotationKey)
	if !footprint.IsStatic(&pod) {
		pod.Annotations[footprint.SourceAnnotation] = "file"
	}
	// The API server added these. With a priority, the pod would look preemptable.
	pod.Spec.Priority, pod.Spec.Overhead = nil, nil
	return &pod
}

// withoutKnownFolders leaves only the pod folders that hint at a pod missing from pods.
func withoutKnownFolders(facts Facts, pods []*v1.Pod) Facts {
	if facts.Checkpoints == nil || len(facts.Checkpoints.PodFolders) == 0 {
		return facts
	}
	checkpoints := *facts.Checkpoints
	checkpoints.PodFolders = slices.DeleteFunc(slices.Clone(checkpoints.PodFolders), func(uid types.UID) bool {
		return slices.ContainsFunc(pods, func(pod *v1.Pod) bool { return pod != nil && pod.UID == uid })
	})
	facts.Checkpoints = &checkpoints
	return facts
}
