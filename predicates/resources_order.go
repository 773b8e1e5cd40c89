package predicates

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// sortByMention puts shortages of scalar resources in the order in which the
// kubelet first meets them in the pod. Its order comes from small Go maps, which
// start anywhere but keep their cycle, so a list sorted by name may be one that
// it never prints.
func sortByMention(findings []Finding, pod *v1.Pod, profile release.Profile) {
	mentions := scalarMentions(pod, profile)
	rank := func(f Finding) int {
		if shortage, ok := f.Evidence.(Shortage); ok {
			return slices.Index(mentions, shortage.Resource) // pods and the standard ones stay first
		}
		return len(mentions)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(rank(a), rank(b)) })
}

func scalarMentions(pod *v1.Pod, profile release.Profile) (names []v1.ResourceName) {
	mention := func(container string, list v1.ResourceList) {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			if name != v1.ResourcePods && !footprint.IsStandard(name) && !backedByClaim(pod, profile, container, name) {
				names = append(names, name)
			}
		}
	}
	for _, c := range pod.Spec.Containers {
		mention(c.Name, c.Resources.Requests)
	}
	for _, sidecars := range [...]bool{true, false} {
		for _, c := range pod.Spec.InitContainers {
			if footprint.IsSidecar(&c) == sidecars {
				mention(c.Name, c.Resources.Requests)
			}
		}
	}
	if pod.Spec.Resources != nil {
		mention("", pod.Spec.Resources.Requests)
	}
	mention("", pod.Spec.Overhead)
	return names
}
