package prepare

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/note"
)

// dropGatedFields clears the fields whose feature gate is off, as the API
// server does without a word.
func (d *draft) dropGatedFields() {
	spec := &d.pod.Spec
	if spec.Resources != nil && d.dropsField(release.PodLevelResources, "spec.resources") {
		spec.Resources = nil
	}
	if sc := spec.SecurityContext; sc != nil && sc.SupplementalGroupsPolicy != nil && d.drops(release.SupplementalGroupsPolicy, "supplementalGroupsPolicy") {
		sc.SupplementalGroupsPolicy = nil
	}
	for _, c := range containers(d.pod) {
		d.dropGatedContainerFields(c)
	}
}

func (d *draft) dropGatedContainerFields(c container) {
	if c.ResizePolicy != nil && d.drops(release.InPlacePodVerticalScaling, c.String()+": resizePolicy") {
		c.ResizePolicy = nil
	}
	if c.isSidecar() && d.drops(release.SidecarContainers, c.String()+": restartPolicy") {
		c.RestartPolicy = nil
	}
	if c.RestartPolicy != nil && !c.isSidecar() && d.drops(release.ContainerRestartRules, c.String()+": restartPolicy") {
		c.RestartPolicy = nil
	}
	if c.RestartPolicyRules != nil && d.dropsField(release.ContainerRestartRules, c.String()+": restartPolicyRules") {
		c.RestartPolicyRules = nil
	}
	for i := range c.VolumeMounts {
		d.dropBindMountOptions(c, &c.VolumeMounts[i])
	}
}

func (d *draft) dropBindMountOptions(c container, mount *v1.VolumeMount) {
	if apicompat.BindMountOptions.Of(mount) != nil && d.dropsField(release.VolumeBindMountOptions, c.String()+": bindMountOptions") {
		apicompat.BindMountOptions.Set(mount, nil)
	}
}

// dropsField is drops for a field that came with its gate. The API server's release is only a guess.
func (d *draft) dropsField(gate release.Gate, what string) bool {
	if d.profile.Enabled(gate) || d.profile.Has(gate) {
		return d.drops(gate, what)
	}
	d.notes.Add(note.Newf(note.UnknownField, "%s is not a field in %s: kubectl apply is refused unless the API server is newer than every kubelet", what, d.profile))
	d.changed(stepFeatureGates, "%s was dropped, because %s does not have it", what, d.profile)
	return true
}

// drops reports whether gate is off, and if so records the loss of what.
func (d *draft) drops(gate release.Gate, what string) bool {
	if d.profile.Enabled(gate) {
		return false
	}
	d.changed(stepFeatureGates, "%s was dropped, because the %s gate is off", what, gate.Name)
	return true
}
