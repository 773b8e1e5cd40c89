package chain

import (
	"cmp"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

// constrain adds what matters only in the pod that is being judged.
func (g *generator) constrain(pod *v1.Pod) {
	spec := &pod.Spec
	if draw.Chance(g, 4) {
		pod.Labels = map[string]string{v1.LabelOSStable: draw.One(g, "linux", "linux", "windows", "")}
	}
	if draw.Chance(g, 4) {
		spec.OS = &v1.PodOS{Name: draw.One(g, v1.Linux, v1.Linux, v1.Windows)}
	}
	if !g.s.Resize && draw.Chance(g, 10) {
		spec.NodeName = draw.One(g, "", "", "", "elsewhere")
	}
	if draw.Chance(g, 8) {
		spec.NodeSelector = draw.One(g, map[string]string{"zone": "a"}, map[string]string{v1.LabelOSStable: "linux"},
			map[string]string{v1.LabelOSStable: "windows"}, map[string]string{"zone": "a", "blank": ""}, map[string]string{"not a key": "x"})
	}
	if draw.Chance(g, 8) {
		spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: g.nodeSelector()}}
	}
	spec.Tolerations = draw.Some(g, 15,
		v1.Toleration{Operator: v1.TolerationOpExists, Effect: draw.One(g, "", v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute)},
		v1.Toleration{Key: "dedicated", Value: draw.One(g, "db", "web"), TolerationSeconds: new(int64(0))},
		v1.Toleration{Key: "level", Operator: v1.TolerationOpGt, Value: draw.One(g, "3", "5", "x")},
		v1.Toleration{Key: "level", Operator: v1.TolerationOpLt, Value: draw.One(g, "9", "09", "5")},
		v1.Toleration{Key: draw.One(g, v1.TaintNodeMemoryPressure, v1.TaintNodeDiskPressure), Operator: v1.TolerationOpExists})
	g.secure(pod)

	c := &spec.Containers[0]
	if len(spec.InitContainers) > 0 && draw.Chance(g, 50) {
		c = &spec.InitContainers[0]
	}
	if draw.Chance(g, 6) {
		c.RestartPolicyRules = []v1.ContainerRestartRule{{Action: draw.One(g, v1.ContainerRestartRuleActionRestart, v1.ContainerRestartRuleActionRestartAllContainers)}}
	}
	if draw.Chance(g, 3) {
		c.VolumeMounts = []v1.VolumeMount{{Name: "scratch", BindMountOptions: []string{"noexec"}}}
	}
	if draw.Chance(g, 3) {
		certificate := &v1.PodCertificateProjection{KeyType: draw.One(g, "ED25519", "MLDSA44", "MLDSA87")}
		spec.Volumes = append(spec.Volumes, v1.Volume{Name: "identity", VolumeSource: v1.VolumeSource{
			Projected: &v1.ProjectedVolumeSource{Sources: []v1.VolumeProjection{{PodCertificate: certificate}}},
		}})
	}
	if draw.Chance(g, 3) {
		spec.Resources = cmp.Or(spec.Resources, &v1.ResourceRequirements{})
		spec.Resources.Limits = plus(spec.Resources.Limits, list("pids", "1024"))
		g.s.Facts.CgroupVersion = g.release.CgroupVersion // that handler asks the host
	}
}

func (g *generator) nodeSelector() *v1.NodeSelector {
	require := func(key string, operator v1.NodeSelectorOperator, values ...string) v1.NodeSelectorRequirement {
		return v1.NodeSelectorRequirement{Key: key, Operator: operator, Values: values}
	}
	selector := &v1.NodeSelector{}
	for range draw.One(g, 0, 1, 1, 2, 3) {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, v1.NodeSelectorTerm{
			MatchExpressions: draw.Some(g, 18, require("zone", "In", "a", "c"), require("zone", "NotIn", "b"), require("zone", "In"),
				require("rank", "Gt", "4"), require("rank", "Lt", "x"), require("blank", "DoesNotExist"), require(v1.LabelOSStable, draw.One[v1.NodeSelectorOperator](g, "In", "NotIn"), "linux")),
			MatchFields: draw.Some(g, 25, require("metadata.name", draw.One[v1.NodeSelectorOperator](g, "In", "NotIn", "Exists"), draw.One(g, nodeName, "elsewhere"))),
		})
	}
	return selector
}

func (g *generator) secure(pod *v1.Pod) {
	spec, context := &pod.Spec, &v1.PodSecurityContext{}
	spec.HostNetwork, spec.HostIPC, spec.HostUsers = draw.Chance(g, 15), draw.Chance(g, 15), draw.One(g, nil, nil, new(true), new(false))
	for draw.Chance(g, 10) {
		context.Sysctls = append(context.Sysctls, v1.Sysctl{Name: draw.One(g,
			"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net/ipv4/tcp_syncookies", "net.ipv4.ping_group_range",
			"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_keepalive_intvl",
			"net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem", "net.ipv4.tcp_notsent_lowat",
			"net.ipv4.tcp_slow_start_after_idle", "net.core.somaxconn", "net/ipv4/conf/eth0.1/rp_filter", "kernel.msgmax", "kernel.sem",
			"kernel.domainname", "fs.mqueue.msg_max", "user.max_user_namespaces", "vm.swappiness")})
	}
	if draw.Chance(g, 4) {
		context.SupplementalGroupsPolicy = new(draw.One(g, v1.SupplementalGroupsPolicyMerge, v1.SupplementalGroupsPolicyStrict))
	}
	if draw.Chance(g, 90) {
		spec.SecurityContext = context
	}
	if !draw.Chance(g, 8) {
		return
	}
	profile := func() *v1.AppArmorProfile {
		return draw.One(g, nil, nil, nil, &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeUnconfined}, &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeRuntimeDefault},
			&v1.AppArmorProfile{Type: v1.AppArmorProfileTypeLocalhost, LocalhostProfile: draw.One(g, nil, new(" "), new("strict"))})
	}
	context.AppArmorProfile = profile()
	spec.Containers[0].SecurityContext = &v1.SecurityContext{AppArmorProfile: profile()}
	spec.EphemeralContainers = draw.Some(g, 30, v1.EphemeralContainer{EphemeralContainerCommon: v1.EphemeralContainerCommon{
		Name: "debug", SecurityContext: &v1.SecurityContext{AppArmorProfile: profile()},
	}})
	for _, container := range draw.Some(g, 30, "app-0", "app-1") {
		pod.Annotations[v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+container] = draw.One(g, "unconfined", "runtime/default", "localhost/strict", "localhost/", "other")
	}
}
