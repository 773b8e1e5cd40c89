package prepare

import (
	"fmt"
	"regexp"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/node/util/sysctl"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/release"
)

const maxSysctlName = 253

// sysctlName is quoted in a message, so it is spelt as upstream spells it.
var sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

func (v *validator) podSecurityContext() {
	sc, path := v.pod.Spec.SecurityContext, specPath.Child("securityContext")
	if sc == nil {
		return
	}
	seen := sets.New[string]()
	for i, s := range sc.Sysctls {
		v.sysctl(s.Name, seen.Has(s.Name), path.Child("sysctls").Index(i).Child("name"))
		seen.Insert(s.Name)
	}
	v.appArmorProfile(sc.AppArmorProfile, path.Child("appArmorProfile"))
	if policy := sc.SupplementalGroupsPolicy; policy != nil {
		oneOf(v, path.Child("supplementalGroupsPolicy"), *policy, v1.SupplementalGroupsPolicyMerge, v1.SupplementalGroupsPolicyStrict)
	}
}

func (v *validator) sysctl(name string, repeated bool, path *field.Path) {
	switch {
	case name == "":
		v.add(field.Required(path, ""))
	case len(name) > maxSysctlName || !sysctlName.MatchString(name):
		invalidFor(v, path, name, fmt.Sprintf("must have at most %d characters and match regex %s", maxSysctlName, sysctlName))
	case repeated:
		v.add(field.Duplicate(path, name))
	}
	switch namespace, _, _ := sysctl.GetNamespace(name); {
	case namespace == sysctl.NetNamespace && v.pod.Spec.HostNetwork:
		invalidFor(v, path, name, "may not be specified when 'hostNetwork' is true")
	case namespace == sysctl.IPCNamespace && v.pod.Spec.HostIPC:
		invalidFor(v, path, name, "may not be specified when 'hostIPC' is true")
	}
}

func (v *validator) hostUsers() {
	const detail = "when `hostUsers` is false"
	spec := &v.pod.Spec
	if ptr.Deref(spec.HostUsers, true) {
		return
	}
	v.forbidIf(spec.HostNetwork && !v.allow(release.UserNamespacesHostNetworkSupport), specPath.Child("hostNetwork"), detail)
	// The capitals are upstream's.
	v.forbidIf(spec.HostPID, specPath.Child("HostPID"), detail)
	v.forbidIf(spec.HostIPC, specPath.Child("HostIPC"), detail)
}

func (v *validator) os() {
	switch os := v.pod.Spec.OS; {
	case os == nil:
	case os.Name == "":
		v.add(field.Required(specPath.Child("os", "name"), ""))
	case os.Name == v1.Linux:
		v.linuxPod()
	case os.Name == v1.Windows:
		v.windowsPod()
	default:
		oneOf(v, specPath.Child("os"), os.Name, v1.Linux, v1.Windows)
	}
}

func (v *validator) linuxPod() {
	const detail = "windows options cannot be set for a linux pod"
	sc := v.pod.Spec.SecurityContext
	v.forbidIf(sc != nil && sc.WindowsOptions != nil, specPath.Child("securityContext", "windowsOptions"), detail)
	for _, c := range containersInStartOrder(v.pod) {
		v.forbidIf(c.SecurityContext != nil && c.SecurityContext.WindowsOptions != nil, c.path().Child("securityContext", "windowsOptions"), detail)
	}
}

// linuxOnly is a field, and whether the pod sets it.
type linuxOnly struct {
	name string
	set  bool
}

func (v *validator) windowsPod() {
	spec := &v.pod.Spec
	if sc := spec.SecurityContext; sc != nil {
		v.notOnWindows(specPath.Child("securityContext"), []linuxOnly{
			{"appArmorProfile", sc.AppArmorProfile != nil},
			{"seLinuxOptions", sc.SELinuxOptions != nil},
			{"seccompProfile", sc.SeccompProfile != nil},
			{"fsGroup", sc.FSGroup != nil},
			{"fsGroupChangePolicy", sc.FSGroupChangePolicy != nil},
			{"sysctls", len(sc.Sysctls) > 0},
			{"runAsUser", sc.RunAsUser != nil},
			{"runAsGroup", sc.RunAsGroup != nil},
			{"supplementalGroups", sc.SupplementalGroups != nil},
			{"supplementalGroupsPolicy", sc.SupplementalGroupsPolicy != nil},
			{"seLinuxChangePolicy", sc.SELinuxChangePolicy != nil},
		})
	}
	v.notOnWindows(specPath, []linuxOnly{
		{"hostUsers", spec.HostUsers != nil},
		{"hostPID", spec.HostPID},
		{"hostIPC", spec.HostIPC},
		{"shareProcessNamespace", spec.ShareProcessNamespace != nil},
	})
	for _, c := range containersInStartOrder(v.pod) {
		sc := ptr.Deref(c.SecurityContext, v1.SecurityContext{})
		v.notOnWindows(c.path().Child("securityContext"), []linuxOnly{
			{"appArmorProfile", sc.AppArmorProfile != nil},
			{"seLinuxOptions", sc.SELinuxOptions != nil},
			{"seccompProfile", sc.SeccompProfile != nil},
			{"capabilities", sc.Capabilities != nil},
			{"readOnlyRootFilesystem", sc.ReadOnlyRootFilesystem != nil},
			{"privileged", sc.Privileged != nil},
			{"allowPrivilegeEscalation", sc.AllowPrivilegeEscalation != nil},
			{"procMount", sc.ProcMount != nil},
			{"runAsUser", sc.RunAsUser != nil},
			{"runAsGroup", sc.RunAsGroup != nil},
		})
	}
}

func (v *validator) notOnWindows(parent *field.Path, fields []linuxOnly) {
	for _, f := range fields {
		v.forbidIf(f.set, parent.Child(f.name), "cannot be set for a windows pod")
	}
}
