package predicates

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	utilsysctl "k8s.io/component-helpers/node/util/sysctl"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// Sysctls refuses a sysctl that is neither safe on the node's kernel nor listed
// in allowedUnsafeSysctls, and one whose namespace the pod shares with the host.
const Sysctls Stock = "Sysctls"

var sysctlsCheck = Check{Name: Sysctls.Name(), Run: checkSysctls,
	Applies: func(in Input) bool {
		return in.Pod.Spec.SecurityContext != nil && len(in.Pod.Spec.SecurityContext.Sysctls) > 0
	}}

type safeSysctl struct {
	// kernel is the first Linux version to keep it per namespace, if that matters.
	kernel string
	// since is set if not every kubelet release counts it as safe.
	since *release.Behaviour
}

var safeSysctls = map[string]safeSysctl{
	"kernel.shm_rmid_forced":              {},
	"net.ipv4.ip_local_port_range":        {},
	"net.ipv4.ip_local_reserved_ports":    {kernel: "3.16"},
	"net.ipv4.ip_unprivileged_port_start": {},
	"net.ipv4.ping_group_range":           {},
	"net.ipv4.tcp_fin_timeout":            {kernel: "4.6"},
	"net.ipv4.tcp_keepalive_intvl":        {kernel: "4.5"},
	"net.ipv4.tcp_keepalive_probes":       {kernel: "4.5"},
	"net.ipv4.tcp_keepalive_time":         {kernel: "4.5"},
	"net.ipv4.tcp_notsent_lowat":          {kernel: "4.6", since: &release.TrustsTCPTuningSysctls},
	"net.ipv4.tcp_rmem":                   {kernel: "4.15", since: &release.TrustsTCPBufferSysctls},
	"net.ipv4.tcp_slow_start_after_idle":  {kernel: "4.15", since: &release.TrustsTCPTuningSysctls},
	"net.ipv4.tcp_syncookies":             {},
	"net.ipv4.tcp_wmem":                   {kernel: "4.15", since: &release.TrustsTCPBufferSysctls},
}

func checkSysctls(in Input) []Finding {
	var findings []Finding
	for i, sysctl := range in.Pod.Spec.SecurityContext.Sysctls {
		findings = append(findings, checkSysctl(in, i, utilsysctl.NormalizeName(sysctl.Name))...)
	}
	return findings
}

func checkSysctl(in Input, index int, name string) (findings []Finding) {
	forbid := func(message, text string) Finding {
		evidence := Note{Field: fmt.Sprintf("spec.securityContext.sysctls[%d]", index), Text: name + " " + text}
		return Reject(ReasonSysctlForbidden, fmt.Sprintf("forbidden sysctl: %q %s", name, message), evidence)
	}
	namespace := footprint.SysctlNamespace(name, in.profile())
	whyUnsafe, findings := unsafeBecause(in, name)
	if whyUnsafe != "" {
		var listed bool
		if shown := runningWith(in, name); shown != "" {
			findings = []Finding{noted(note.DefaultConfig, "allowedUnsafeSysctls lists "+name+", since "+shown, in.fetch(nodestate.SourceConfig))}
		} else if namespace, listed = allowedAsUnsafe(in, name); !listed {
			return in.withConfig("allowedUnsafeSysctls is empty", allowListSigns(in, name),
				forbid("not allowlisted", whyUnsafe+", and the kubelet's allowedUnsafeSysctls does not list it"))
		}
	}
	if field := sharedWithHost(&in.Pod.Spec, namespace); field != "" {
		return []Finding{forbid(fmt.Sprintf("not allowed with host %s enabled", namespace), "would change the host, since the pod has "+field)}
	}
	return findings
}

// runningWith shows, where the configuration is not known, that the kubelet
// allows an unsafe sysctl: it runs a pod that has it, and has refused none for it.
func runningWith(in Input, name string) string {
	facts := in.State.Facts()
	if _, unread := facts.Unreadable[nodestate.SourceConfig]; unread || facts.Config != nil || forbidden(name)(in.State) != "" {
		return ""
	}
	return runs("it", func(pod *v1.Pod) bool { return slices.Contains(sysctlsOf(pod), name) })(in.State)
}

// allowListSigns show an allow list that may cover name.
func allowListSigns(in Input, name string) sign {
	return func(state *nodestate.State) string {
		// No kubelet starts with an entry that is in no namespace.
		if footprint.SysctlNamespace(name, in.profile()) == utilsysctl.UnknownNamespace {
			return ""
		}
		refusedBefore := forbidden(name)(state) != ""
		return runs("an unsafe sysctl", func(pod *v1.Pod) bool {
			return slices.ContainsFunc(sysctlsOf(pod), func(other string) bool {
				whyUnsafe, _ := unsafeBecause(in, other)
				return whyUnsafe != "" && (other == name || !refusedBefore)
			})
		})(state)
	}
}

func forbidden(name string) sign {
	return refused(ReasonSysctlForbidden, fmt.Sprintf("%q not allowlisted", name))
}

func sysctlsOf(pod *v1.Pod) (names []string) {
	if pod.Spec.SecurityContext != nil {
		for _, sysctl := range pod.Spec.SecurityContext.Sysctls {
			names = append(names, utilsysctl.NormalizeName(sysctl.Name))
		}
	}
	return names
}

// unsafeBecause returns "" for a safe sysctl, and any assumption behind that.
func unsafeBecause(in Input, name string) (string, []Finding) {
	safe, known := safeSysctls[name]
	switch {
	case !known || in.State.OS() != v1.Linux:
		return "is not a safe sysctl", nil
	case safe.since != nil && !in.profile().Does(*safe.since):
		return "is not yet a safe sysctl in kubelet " + in.profile().String(), nil
	case safe.kernel == "":
		return "", nil
	}
	kernel := cmp.Or(in.State.Facts().KernelVersion, in.State.Node().Status.NodeInfo.KernelVersion)
	if kernel == "" {
		if shown := forbidden(name)(in.State); shown != "" {
			return "", []Finding{noted(note.HostUnread, name+" needs kernel "+safe.kernel+" or later, and "+shown, in.fetchHost())}
		}
		return "", []Finding{noted(note.DefaultHost, "the kernel is "+safe.kernel+" or later, which "+name+" needs", in.fetchHost())}
	}
	if running, err := version.ParseGeneric(kernel); err != nil || running.LessThan(version.MustParseGeneric(safe.kernel)) {
		return fmt.Sprintf("is safe only from kernel %s (the node has %s)", safe.kernel, kernel), nil
	}
	return "", nil
}

// allowedAsUnsafe returns the namespace of the entry that allows name. An exact
// entry wins over a pattern.
func allowedAsUnsafe(in Input, name string) (utilsysctl.Namespace, bool) {
	entries := in.config().AllowedUnsafeSysctls
	for _, wantPattern := range [...]bool{false, true} {
		i := slices.IndexFunc(entries, func(entry string) bool {
			_, text, isPattern := utilsysctl.GetNamespace(entry)
			return isPattern == wantPattern && (text == name || isPattern && strings.HasPrefix(name, text))
		})
		if i >= 0 {
			return footprint.SysctlNamespace(entries[i], in.profile()), true
		}
	}
	return utilsysctl.UnknownNamespace, false
}

// sharedWithHost returns the setting by which a pod shares a namespace, or "".
func sharedWithHost(spec *v1.PodSpec, namespace utilsysctl.Namespace) string {
	switch {
	case namespace == utilsysctl.NetNamespace && spec.HostNetwork:
		return "hostNetwork"
	case namespace == utilsysctl.IPCNamespace && spec.HostIPC:
		return "hostIPC"
	case namespace == footprint.UserNamespace && ptr.Deref(spec.HostUsers, true):
		return "no hostUsers: false"
	}
	return ""
}
