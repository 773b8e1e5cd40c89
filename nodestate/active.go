package nodestate

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/footprint"
)

// activePods works out the kubelet's own list of pods from the API server's and
// from the static manifests.
func (s *State) activePods(pods, manifests []*v1.Pod) []*resident {
	active := make([]*resident, 0, len(pods)+len(manifests))
	unmirrored := slices.Clone(manifests)
	for _, pod := range pods {
		if s.isElsewhere(pod) {
			continue
		}
		if !footprint.IsMirror(pod) {
			if !footprint.IsFinished(pod) {
				active = append(active, s.measureAllocated(footprint.AsStored(pod)))
			}
			continue
		}
		var manifest *v1.Pod
		if i := slices.IndexFunc(unmirrored, func(p *v1.Pod) bool { return sameName(p, pod) }); i >= 0 {
			manifest = unmirrored[i]
			unmirrored = slices.Delete(unmirrored, i, i+1)
		}
		if !footprint.IsFinished(pod) {
			active = append(active, s.measure(s.staticPod(pod, manifest)))
		}
	}
	for _, manifest := range unmirrored {
		active = append(active, s.measure(manifest))
	}
	return active
}

func (s *State) isElsewhere(pod *v1.Pod) bool {
	return pod.Spec.NodeName != "" && s.node.Name != "" && pod.Spec.NodeName != s.node.Name
}

func sameName(a, b *v1.Pod) bool { return a.Name == b.Name && a.Namespace == b.Namespace }

// KubeletPod returns an API object as the kubelet has it: for a mirror pod that
// is the static pod, and for any other the pod itself.
func (s *State) KubeletPod(pod *v1.Pod) *v1.Pod {
	if !footprint.IsMirror(pod) {
		return pod
	}
	var manifest *v1.Pod
	if manifests := s.manifestsOf(pod); len(manifests) > 0 {
		manifest = manifests[0]
	}
	return s.staticPod(pod, manifest)
}

func (s *State) manifestsOf(pod *v1.Pod) []*v1.Pod {
	return slices.DeleteFunc(slices.Clone(s.facts.StaticPods), func(manifest *v1.Pod) bool { return !sameName(manifest, pod) })
}

// kubeletUID is the UID of KubeletPod.
func kubeletUID(pod *v1.Pod) types.UID {
	if !footprint.IsMirror(pod) {
		return pod.UID
	}
	return types.UID(cmp.Or(pod.Annotations[footprint.HashAnnotation], pod.Annotations[v1.MirrorPodAnnotationKey], string(pod.UID)))
}

// staticPod returns the pod that a mirror stands for. The manifest may be nil.
func (s *State) staticPod(mirror, manifest *v1.Pod) *v1.Pod {
	uid := kubeletUID(mirror)
	if manifest != nil {
		pod := *manifest
		pod.UID, pod.CreationTimestamp = uid, mirror.CreationTimestamp
		return &pod
	}
	pod := *mirror
	pod.UID = uid
	pod = *s.rules.AsAllocated(&pod, s.recordedAllocation(uid)) // the mirror may have been given defaults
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
func withoutKnownFolders(recorded *Checkpoints, pods []*v1.Pod) *Checkpoints {
	if recorded == nil || len(recorded.PodFolders) == 0 {
		return recorded
	}
	known := sets.New[types.UID]()
	for _, pod := range pods {
		known.Insert(pod.UID)
	}
	checkpoints := *recorded
	checkpoints.PodFolders = slices.DeleteFunc(slices.Clone(recorded.PodFolders), known.Has)
	return &checkpoints
}
