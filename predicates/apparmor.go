package predicates

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/note"
)

// AppArmor refuses a Pending pod that asks to be confined on a Linux host
// without AppArmor, or by a Localhost profile with a blank name. Whether the
// profile is loaded is not checked.
const AppArmor Stock = "AppArmor"

var appArmorCheck = Check{Name: AppArmor.Name(), Run: checkAppArmor,
	Applies: func(in Input) bool {
		// The API server stores a new pod as Pending.
		return cmp.Or(in.Pod.Status.Phase, v1.PodPending) == v1.PodPending && wantsConfinement(in.Pod) && in.State.OS() == v1.Linux
	}}

func checkAppArmor(in Input) []Finding {
	reject := func(message, text string) []Finding {
		return []Finding{Reject(ReasonAppArmor, "Cannot enforce AppArmor: "+message, Note{Text: text})}
	}
	enabled := in.State.Facts().AppArmor
	if enabled == nil {
		return []Finding{noted(note.HostUnread, "the pod asks for an AppArmor profile, and the Node does not say whether its host has AppArmor", in.fetchHost())}
	}
	if !*enabled {
		return reject("AppArmor is not enabled on the host", "the pod asks for an AppArmor profile, and the host has AppArmor turned off")
	}
	for name, own := range containerProfiles(in.Pod) {
		profile := cmp.Or(own, annotatedProfile(in.Pod, name), podProfile(in.Pod))
		if profile != nil && profile.Type == v1.AppArmorProfileTypeLocalhost && strings.TrimSpace(ptr.Deref(profile.LocalhostProfile, "")) == "" {
			return reject(fmt.Sprintf("invalid empty AppArmor profile name: %q", profile), "container "+name+" has a Localhost profile with a blank name")
		}
	}
	return nil
}

// wantsConfinement counts every legacy annotation. The kubelet consults only
// one of them, at random, so of its possible answers this gives the refusal.
func wantsConfinement(pod *v1.Pod) bool {
	confines := func(p *v1.AppArmorProfile) bool { return p != nil && p.Type != v1.AppArmorProfileTypeUnconfined }
	for _, profile := range containerProfiles(pod) {
		if confines(profile) {
			return true
		}
	}
	for key, value := range pod.Annotations {
		if strings.HasPrefix(key, v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) && value != v1.DeprecatedAppArmorBetaProfileNameUnconfined {
			return true
		}
	}
	return confines(podProfile(pod))
}

// containerProfiles yields every container's name and own profile, which may be nil.
func containerProfiles(pod *v1.Pod) iter.Seq2[string, *v1.AppArmorProfile] {
	return func(yield func(string, *v1.AppArmorProfile) bool) {
		for c := range footprint.Containers(&pod.Spec) {
			if !yield(c.Name, profileIn(c.SecurityContext)) {
				return
			}
		}
		for i := range pod.Spec.EphemeralContainers {
			if c := &pod.Spec.EphemeralContainers[i]; !yield(c.Name, profileIn(c.SecurityContext)) {
				return
			}
		}
	}
}

func profileIn(context *v1.SecurityContext) *v1.AppArmorProfile {
	if context == nil {
		return nil
	}
	return context.AppArmorProfile
}

func podProfile(pod *v1.Pod) *v1.AppArmorProfile {
	if pod.Spec.SecurityContext == nil {
		return nil
	}
	return pod.Spec.SecurityContext.AppArmorProfile
}

func annotatedProfile(pod *v1.Pod, container string) *v1.AppArmorProfile {
	value := pod.Annotations[v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+container]
	if name, ok := strings.CutPrefix(value, v1.DeprecatedAppArmorBetaProfileNamePrefix); ok {
		return &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeLocalhost, LocalhostProfile: &name}
	}
	switch value {
	case v1.DeprecatedAppArmorBetaProfileRuntimeDefault:
		return &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeRuntimeDefault}
	case v1.DeprecatedAppArmorBetaProfileNameUnconfined:
		return &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeUnconfined}
	}
	return nil
}
