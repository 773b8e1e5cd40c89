package predicates

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/managed"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// Resources refuses a pod that asks for more than the node has left: of pod
// slots, CPU, memory, ephemeral storage, and then of each other resource.
// A request of zero always fits. An extended resource that the node does
// not list is not checked at all, whereas one listed as 0 refuses the pod.
const Resources Stock = "Resources"

var resourcesCheck = Check{Name: Resources.Name(), Run: checkResources, Needs: needsNode}

// deviceClassPrefix starts the name of a resource that stands for a DRA device class.
const deviceClassPrefix = "deviceclass.resource.kubernetes.io/"

func checkResources(in Input) []Finding {
	profile := in.profile()
	if len(in.State.Node().Status.Allocatable) == 0 && profile.Does(release.RefillsAllocatable) {
		return []Finding{noted(note.NodeUnread, "the Node has no allocatable yet, and this kubelet then goes by amounts of its own", note.FetchState)}
	}
	findings := judgeRequest(in, profile, v1.ResourcePods, 1)

	var unlisted []v1.ResourceName
	rules := footprint.RulesOf(profile)
	requested := rules.Requested(in.Pod, func(container string, name v1.ResourceName) bool {
		if backedByClaim(in.Pod, profile, container, name) {
			return true
		}
		if _, listed := in.State.Allocatable(name); listed || !footprint.IsExtended(name) {
			return false
		}
		unlisted = append(unlisted, name)
		return true
	})
	for name, amount := range requested.All() {
		if name != v1.ResourcePods { // a pod takes one slot, whatever it asks
			findings = append(findings, judgeRequest(in, profile, name, amount)...)
		}
	}
	if len(findings) > 1 {
		sortByMention(findings, in.Pod, profile)
	}

	slices.Sort(unlisted)
	for _, name := range slices.Compact(unlisted) {
		if !managed.IsCoresResource(name) { // WorkloadCapacity has more to say of those
			findings = append(findings, notChecked(name, "the node does not list it, so the pod would run without it"))
		}
	}
	findings = withUnseen(in, rules, &requested, findings)
	findings = append(findings, unlistedHolders(in, &requested)...)
	return withHolders(in, findings)
}

// withHolders keeps, where it is not known who holds what, only the shortages
// that an empty node would have too.
func withHolders(in Input, findings []Finding) []Finding {
	gaps := in.unreadable(nodestate.SourcePods, nodestate.SourceStaticPods, nodestate.SourceAllocationCheckpoint)
	if in.blocked(gaps) {
		findings = slices.DeleteFunc(findings, restsOnHolders)
	}
	return append(findings, gaps...)
}

func restsOnHolders(f Finding) bool {
	shortage, isShortage := f.Evidence.(Shortage)
	return isShortage && shortage.Requested <= shortage.Allocatable
}

func judgeRequest(in Input, profile release.Profile, name v1.ResourceName, requested int64) []Finding {
	allocatable, listed := in.State.Allocatable(name)
	used := in.State.Used(name)
	if max(requested, used, allocatable) == footprint.TooLarge && !profile.Does(release.SaturatesSums) {
		return []Finding{noted(note.Unmodelled, fmt.Sprintf("an amount of %s is negative or overflows int64; a kubelet bug lets it wrap around, and may admit the pod", name), "")}
	}
	if requested <= allocatable-used {
		return nil
	}
	if name != v1.ResourcePods && !footprint.IsStandard(name) {
		if !footprint.IsCounted(name) {
			return []Finding{notChecked(name, "the kubelet ignores a resource of that name")}
		}
		if leftToDRA(profile, allocatable, listed) {
			return []Finding{notChecked(name, "with DRAExtendedResource on, this kubelet skips a resource that the node has none of")}
		}
	}
	shortage := Shortage{Resource: name, Requested: requested, Used: used, Allocatable: allocatable, holders: in.State}
	return []Finding{{Severity: Rejection, Reason: ReasonOutOf(name), Evidence: shortage}}
}

func notChecked(name v1.ResourceName, why string) Finding {
	return Finding{Severity: Warning, Evidence: Note{Text: fmt.Sprintf("the request for %s is not checked: %s", name, why)}}
}

func leftToDRA(profile release.Profile, allocatable int64, listed bool) bool {
	return profile.Enabled(release.DRAExtendedResource) &&
		(!listed && profile.Does(release.DRASkipsUnlistedScalars) || allocatable == 0 && profile.Does(release.DRASkipsZeroScalars))
}

func backedByClaim(pod *v1.Pod, profile release.Profile, container string, name v1.ResourceName) bool {
	return profile.Does(release.DRASkipsClaimedRequests) && mappedToClaim(pod, profile, container, name) &&
		(footprint.IsExtended(name) || strings.HasPrefix(string(name), deviceClassPrefix))
}

// mappedToClaim reports whether the scheduler met a request with a DRA claim.
func mappedToClaim(pod *v1.Pod, profile release.Profile, container string, name v1.ResourceName) bool {
	status := pod.Status.ExtendedResourceClaimStatus
	return status != nil && profile.Enabled(release.DRAExtendedResource) &&
		slices.ContainsFunc(status.RequestMappings, func(m v1.ContainerExtendedResourceRequest) bool {
			return m.ContainerName == container && m.ResourceName == string(name)
		})
}

// unlistedHolders doubts a fit that holds only if some pods are gone which the state lacks.
func unlistedHolders(in Input, requested *footprint.Amounts) []Finding {
	unlisted := managers.UnlistedIn(in.State, in.Pod)
	if unlisted.Held == nil {
		return nil
	}
	for name, amount := range requested.All() {
		allocatable, _ := in.State.Allocatable(name)
		if free := allocatable - in.State.Used(name); amount <= free && amount > free-unlisted.Held[name] {
			return []Finding{Noted(unlisted.Gap("the pod's " + string(name) + " fits")[0])}
		}
	}
	return nil
}
