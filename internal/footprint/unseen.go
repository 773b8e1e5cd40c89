package footprint

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/release"
)

// Unseen is a part of what a pod holds that rests on a field which nodefit cannot read.
type Unseen struct {
	// Field is in the pod's status. It is empty if nothing is unseen.
	Field string
	// AtMost is what Held may lack, unless that is Unbounded.
	AtMost    Amounts
	Unbounded bool
	// MayBeLess says that Held can also be too much, and InRequests that Requested lacks the same.
	MayBeLess, InRequests bool
}

// IsPartlyRead reports whether anything is Unseen, at little cost where nothing can be.
func (r Rules) IsPartlyRead(pod *v1.Pod) bool {
	return (r.unreadClaims != "" || !apicompat.PodAllocated.IsLinked()) && r.Unseen(pod).Field != ""
}

// Unseen says how far Held and Requested can be from the kubelet's sums.
func (r Rules) Unseen(pod *v1.Pod) Unseen {
	const totals = "allocatedResources"
	switch {
	case r.unreadClaims != "" && r.unreadClaims.IsUnreadIn(pod):
		return Unseen{Field: string(r.unreadClaims), Unbounded: true, InRequests: true}
	case !r.podLevelStatus || apicompat.PodAllocated.IsLinked() || !HasStarted(pod):
	case pod.Spec.Resources != nil && !WasNeverResized(pod):
		return Unseen{Field: totals, Unbounded: true, MayBeLess: true}
	case len(pod.Spec.Overhead) > 0 && !r.overheadOnce && (r.held == byPodTotals || pod.Spec.Resources != nil):
		var overhead tally
		overhead.addList(pod.Spec.Overhead)
		return Unseen{Field: totals, AtMost: overhead.rounded()}
	}
	return Unseen{}
}

var rulesOfEachRelease = func() (all []Rules) {
	for _, minor := range release.Minors() {
		all = append(all, RulesOf(release.For(minor, map[string]bool{"AllAlpha": true})), RulesOf(release.For(minor, map[string]bool{"AllBeta": false})))
	}
	return all
}()

// VariesByRelease reports whether some kubelet could count the pod otherwise than these rules do.
func (r Rules) VariesByRelease(pod *v1.Pod) bool {
	held := r.Held(pod)
	return len(pod.Spec.InitContainers) > 0 && HasHostPorts(pod) || slices.ContainsFunc(rulesOfEachRelease, func(other Rules) bool {
		theirs := other.Held(pod)
		return !theirs.equal(&held) || other.IsPartlyRead(pod)
	})
}
