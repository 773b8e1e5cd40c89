package prepare

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/release"
)

func (v *validator) containers() {
	all := containers(v.pod)
	regular, init := all[:len(v.pod.Spec.Containers)], all[len(v.pod.Spec.Containers):]
	v.requireIf(len(regular) == 0, specPath.Child("containers"), "")

	if volumes := v.pod.Spec.Volumes; len(volumes) > 0 {
		v.volumes = sets.New[string]()
		for i := range volumes {
			v.volumes.Insert(volumes[i].Name)
		}
	}
	names := sets.New[string]()
	for _, c := range regular {
		v.container(c)
		v.uniqueName(c, names)
		v.restartPolicy(c)
	}
	v.uniqueHostPorts(regular...)
	for _, c := range init {
		v.container(c)
		v.restartPolicy(c)
		v.uniqueName(c, names)
		// Upstream checks each init container alone, and so calls each the first.
		v.uniqueHostPorts(container{Container: c.Container, init: true})
		v.initResizePolicy(c)
	}
}

func (v *validator) container(c container) {
	path := c.path()
	v.requireIf(c.Name == "", path.Child("name"), "")
	if c.Name != "" {
		invalidFor(v, path.Child("name"), c.Name, validation.IsDNS1123Label(c.Name)...)
	}
	v.ports(c)
	v.mounts(c)
	v.requirements(c.Resources, path.Child("resources"), v.containerResourceName)
	v.resizePolicy(c)
	if c.SecurityContext != nil {
		v.appArmorProfile(c.SecurityContext.AppArmorProfile, path.Child("securityContext", "appArmorProfile"))
	}
}

// mounts refuses a mount or device that names no volume.
func (v *validator) mounts(c container) {
	find := func(path *field.Path, name string) {
		v.requireIf(name == "", path, "")
		if !v.volumes.Has(name) {
			v.add(field.NotFound(path, name))
		}
	}
	for i, mount := range c.VolumeMounts {
		// A pod from the state keeps such mounts, and loses most volumes.
		if v.pod.ResourceVersion == "" || len(apicompat.BindMountOptions.Of(&mount)) == 0 {
			find(c.path().Child("volumeMounts").Index(i).Child("name"), mount.Name)
		}
	}
	for i, device := range c.VolumeDevices {
		find(c.path().Child("volumeDevices").Index(i).Child("name"), device.Name)
	}
}

func (v *validator) uniqueName(c container, seen sets.Set[string]) {
	if seen.Has(c.Name) {
		v.add(field.Duplicate(c.path().Child("name"), c.Name))
	}
	if c.Name != "" || !c.init {
		seen.Insert(c.Name)
	}
}

func (v *validator) ports(c container) {
	names := sets.New[string]()
	for i, port := range c.Ports {
		path := c.path().Child("ports").Index(i)
		if port.Name != "" {
			faults := validation.IsValidPortName(port.Name)
			invalidFor(v, path.Child("name"), port.Name, faults...)
			if len(faults) == 0 && names.Has(port.Name) {
				v.add(field.Duplicate(path.Child("name"), port.Name))
			}
			names.Insert(port.Name)
		}
		v.requireIf(port.ContainerPort == 0, path.Child("containerPort"), "")
		v.optionalPort(path.Child("containerPort"), port.ContainerPort)
		v.optionalPort(path.Child("hostPort"), port.HostPort)
		oneOf(v, path.Child("protocol"), port.Protocol, v1.ProtocolSCTP, v1.ProtocolTCP, v1.ProtocolUDP)
	}
}

func (v *validator) optionalPort(path *field.Path, number int32) {
	if number != 0 {
		invalidFor(v, path, number, validation.IsValidPortNum(int(number))...)
	}
}

func (v *validator) uniqueHostPorts(together ...container) {
	taken := sets.New[string]()
	for _, c := range together {
		for i, port := range c.Ports {
			address := fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort)
			if port.HostPort != 0 && taken.Has(address) {
				v.add(field.Duplicate(c.path().Child("ports").Index(i).Child("hostPort"), address))
			}
			taken.Insert(address)
		}
	}
}

func (v *validator) hostNetworkPorts() {
	if !v.pod.Spec.HostNetwork {
		return
	}
	for _, c := range containers(v.pod) {
		for i, port := range c.Ports {
			if !c.init && port.HostPort != port.ContainerPort {
				invalidFor(v, c.path().Child("ports").Index(i).Child("hostPort"), port.HostPort, "must match `containerPort` when `hostNetwork` is true")
			}
		}
	}
}

func (v *validator) resizePolicy(c container) {
	path := c.path().Child("resizePolicy")
	never := "`restartPolicy` is 'Never'"
	if v.profile.Does(release.ValidatesInitContainerResize) {
		never = "pod " + never
	}
	seen := sets.New[v1.ResourceName]()
	for i, policy := range c.ResizePolicy {
		if seen.Has(policy.ResourceName) {
			v.add(field.Duplicate(path.Index(i), policy.ResourceName))
		}
		seen.Insert(policy.ResourceName)
		requiredOneOf(v, path, policy.ResourceName, v1.ResourceCPU, v1.ResourceMemory)
		requiredOneOf(v, path, policy.RestartPolicy, v1.NotRequired, v1.RestartContainer)
		if v.pod.Spec.RestartPolicy == v1.RestartPolicyNever && policy.RestartPolicy != v1.NotRequired {
			invalidFor(v, path, policy.RestartPolicy, "must be 'NotRequired' when "+never)
		}
	}
}

func (v *validator) initResizePolicy(c container) {
	path := c.path().Child("resizePolicy")
	if len(c.ResizePolicy) > 0 && !v.allow(release.InPlacePodVerticalScaling) {
		// The message shows upstream's internal type, whose fields have no JSON names.
		type untagged struct {
			ResourceName  v1.ResourceName
			RestartPolicy v1.ResourceResizeRestartPolicy
		}
		var shown []untagged
		for _, policy := range c.ResizePolicy {
			shown = append(shown, untagged(policy))
		}
		invalidFor(v, path, shown, "must not be set for init containers")
	}
	for i, policy := range c.ResizePolicy {
		if c.runsOnce() && policy.RestartPolicy == v1.RestartContainer && v.profile.Does(release.ValidatesInitContainerResize) {
			invalidFor(v, path.Index(i).Child("restartPolicy"), policy.RestartPolicy, "must not be set to 'RestartContainer' for non-sidecar initContainers")
		}
	}
}

// restartPolicy matters to admission twice: it makes a sidecar, and its rules
// can need a feature that the node must declare.
func (v *validator) restartPolicy(c container) {
	path := c.path().Child("restartPolicy")
	rulesAllowed := v.allow(release.ContainerRestartRules)
	hasRules := len(c.RestartPolicyRules) > 0
	switch {
	case !c.init && !rulesAllowed:
		v.forbidIf(c.RestartPolicy != nil, path, "may not be set for non-init containers")
	case c.RestartPolicy == nil:
		v.requireIf(hasRules, path, "must specify restartPolicy when restart rules are used")
		if !c.init {
			v.restartRules(c)
		}
	case !rulesAllowed:
		oneOf(v, path, *c.RestartPolicy, v1.ContainerRestartPolicyAlways)
	case c.isSidecar() && !v.allow(release.RestartAllContainersOnContainerExits):
		v.forbidIf(hasRules, c.path().Child("restartPolicyRules"), "restartPolicyRules are not allowed for init containers with restart policy Always")
	default:
		oneOf(v, path, *c.RestartPolicy, v1.ContainerRestartPolicyAlways, v1.ContainerRestartPolicyNever, v1.ContainerRestartPolicyOnFailure)
		v.restartRules(c)
	}
}

func (v *validator) restartRules(c container) {
	actions := []v1.ContainerRestartRuleAction{v1.ContainerRestartRuleActionRestart}
	if v.allow(release.RestartAllContainersOnContainerExits) {
		actions = append(actions, apicompat.RestartAllContainers)
	}
	for i, rule := range c.RestartPolicyRules {
		path := c.path().Child("restartPolicyRules").Index(i)
		oneOf(v, path.Child("action"), rule.Action, actions...)
		v.requireIf(rule.ExitCodes == nil, path.Child("exitCodes"), "must be specified")
	}
}
