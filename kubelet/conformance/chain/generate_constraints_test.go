package chain

import (
	v1 "k8s.io/api/core/v1"
)

// constrain adds what matters only in the pod that is being judged.
func (g *generator) constrain(pod *v1.Pod) {
	spec := &pod.Spec
	if g.percent(4) {
		pod.Labels = map[string]string{v1.LabelOSStable: pick(g, "linux", "linux", "windows", "")}
	}
	if g.percent(4) {
		spec.OS = &v1.PodOS{Name: pick(g, v1.Linux, v1.Linux, v1.Windows)}
	}
	if !g.s.Resize && g.percent(10) {
		spec.NodeName = pick(g, "", "", "", "elsewhere")
	}
	if g.percent(8) {
		spec.NodeSelector = pick(g, map[string]string{"zone": "a"}, map[string]string{v1.LabelOSStable: "linux"},
			map[string]string{v1.LabelOSStable: "windows"}, map[string]string{"zone": "a", "blank": ""}, map[string]string{"not a key": "x"})
	}
	if g.percent(8) {
		spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: g.nodeSelector()}}
	}
	spec.Tolerations = some(g, 15,
		v1.Toleration{Operator: v1.TolerationOpExists, Effect: pick(g, "", v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute)},
		v1.Toleration{Key: "dedicated", Value: pick(g, "db", "web"), TolerationSeconds: new(int64(0))},
		v1.Toleration{Key: "level", Operator: v1.TolerationOpGt, Value: pick(g, "3", "5", "x")},
		v1.Toleration{Key: "level", Operator: v1.TolerationOpLt, Value: pick(g, "9", "09", "5")},
		v1.Toleration{Key: pick(g, v1.TaintNodeMemoryPressure, v1.TaintNodeDiskPressure), Operator: v1.TolerationOpExists})
	g.secure(pod)

	c := &spec.Containers[0]
	if len(spec.InitContainers) > 0 && g.percent(50) {
		c = &spec.InitContainers[0]
	}
	if g.percent(6) {
		c.RestartPolicyRules = []v1.ContainerRestartRule{{Action: pick(g, v1.ContainerRestartRuleActionRestart, v1.ContainerRestartRuleActionRestartAllContainers)}}
	}
	if g.percent(3) {
		c.VolumeMounts = []v1.VolumeMount{{Name: "scratch", BindMountOptions: []string{"noexec"}}}
	}
}

func (g *generator) nodeSelector() *v1.NodeSelector {
	require := func(key string, operator v1.NodeSelectorOperator, values ...string) v1.NodeSelectorRequirement {
		return v1.NodeSelectorRequirement{Key: key, Operator: operator, Values: values}
	}
	selector := &v1.NodeSelector{}
	for range pick(g, 0, 1, 1, 2, 3) {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, v1.NodeSelectorTerm{
			MatchExpressions: some(g, 18, require("zone", "In", "a", "c"), require("zone", "NotIn", "b"), require("zone", "In"),
				require("rank", "Gt", "4"), require("rank", "Lt", "x"), require("blank", "DoesNotExist"), require(v1.LabelOSStable, pick[v1.NodeSelectorOperator](g, "In", "NotIn"), "linux")),
			MatchFields: some(g, 25, require("metadata.name", pick[v1.NodeSelectorOperator](g, "In", "NotIn", "Exists"), pick(g, nodeName, "elsewhere"))),
		})
	}
	return selector
}

func (g *generator) secure(pod *v1.Pod) {
	spec, context := &pod.Spec, &v1.PodSecurityContext{}
	spec.HostNetwork, spec.HostIPC, spec.HostUsers = g.percent(15), g.percent(15), pick(g, nil, nil, new(true), new(false))
	for g.percent(10) {
		context.Sysctls = append(context.Sysctls, v1.Sysctl{Name: pick(g,
			"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net/ipv4/tcp_syncookies", "net.ipv4.ping_group_range",
			"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_keepalive_intvl",
			"net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem", "net.ipv4.tcp_notsent_lowat",
			"net.ipv4.tcp_slow_start_after_idle", "net.core.somaxconn", "net/ipv4/conf/eth0.1/rp_filter", "kernel.msgmax", "kernel.sem",
			"kernel.domainname", "fs.mqueue.msg_max", "user.max_user_namespaces", "vm.swappiness")})
	}
	if g.percent(4) {
		context.SupplementalGroupsPolicy = new(pick(g, v1.SupplementalGroupsPolicyMerge, v1.SupplementalGroupsPolicyStrict))
	}
	if g.percent(90) {
		spec.SecurityContext = context
	}
	if !g.percent(8) {
		return
	}
	profile := func() *v1.AppArmorProfile {
		return pick(g, nil, nil, nil, &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeUnconfined}, &v1.AppArmorProfile{Type: v1.AppArmorProfileTypeRuntimeDefault},
			&v1.AppArmorProfile{Type: v1.AppArmorProfileTypeLocalhost, LocalhostProfile: pick(g, nil, new(" "), new("strict"))})
	}
	context.AppArmorProfile = profile()
	spec.Containers[0].SecurityContext = &v1.SecurityContext{AppArmorProfile: profile()}
	spec.EphemeralContainers = some(g, 30, v1.EphemeralContainer{EphemeralContainerCommon: v1.EphemeralContainerCommon{
		Name: "debug", SecurityContext: &v1.SecurityContext{AppArmorProfile: profile()},
	}})
	for _, container := range some(g, 30, "app-0", "app-1") {
		pod.Annotations[v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+container] = pick(g, "unconfined", "runtime/default", "localhost/strict", "localhost/", "other")
	}
}
