package prepare

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

// applyDefaults does what decoding a Pod does, in the API server and the kubelet alike.
func (d *draft) applyDefaults() {
	spec := &d.pod.Spec
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, v1.RestartPolicyAlways)
	for _, c := range containers(d.pod) {
		for _, name := range fill(&c.Resources.Requests, only(c.Resources.Limits, d.takesRequest)) {
			d.changed(stepDefaulting, "%s: requests.%s %s came from its limit", c, name, amount(c.Resources.Requests, name))
		}
		d.defaultPorts(c)
	}
	if !d.profile.Enabled(release.PodLevelResourcesFixDefaulting) {
		d.defaultPodLevelResources()
	}
	for _, c := range containers(d.pod) {
		roundUp(c.Resources.Requests, c.Resources.Limits)
	}
	if spec.Resources != nil {
		roundUp(spec.Resources.Requests, spec.Resources.Limits)
	}
	roundUp(spec.Overhead)
}

func (d *draft) takesRequest(name v1.ResourceName) bool {
	return !footprint.IsLimitOnly(name) || !d.profile.Does(release.KnowsLimitOnlyResources)
}

// isPodLevel reports whether the release lets a whole pod ask for the resource.
func isPodLevel(profile release.Profile, name v1.ResourceName) bool {
	return isCPUOrMemory(name) || footprint.IsHugePages(name) && profile.Does(release.KnowsPodLevelHugePages)
}

func (d *draft) defaultPorts(c container) {
	for i := range c.Ports {
		port := &c.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, v1.ProtocolTCP)
		if d.pod.Spec.HostNetwork && port.HostPort == 0 {
			port.HostPort = port.ContainerPort
			d.changed(stepDefaulting, "%s: hostPort %d came from its containerPort, because of hostNetwork", c, port.HostPort)
		}
	}
}

// defaultPodLevelResources completes spec.resources. With the defaulting fix it
// runs after the admission plugins, and also derives cpu and memory limits.
func (d *draft) defaultPodLevelResources() {
	if !d.profile.Enabled(release.PodLevelResources) || !hasPodLevelAmounts(d.pod) {
		return
	}
	if d.profile.Does(release.KnowsLimitOnlyResources) && !resourcehelper.IsPodLevelResourcesSet(d.pod) {
		return
	}
	fixed := d.profile.Enabled(release.PodLevelResourcesFixDefaulting)
	podLevel := func(name v1.ResourceName) bool { return isPodLevel(d.profile, name) }
	own := d.pod.Spec.Resources
	totalRequests, totalLimits := containerTotals(d.pod)
	const fromContainers = "the containers' total"

	d.fillPodLevel("limits", &own.Limits, fromContainers, only(totalLimits, func(name v1.ResourceName) bool {
		return footprint.IsHugePages(name) && podLevel(name) && (!has(own.Requests, name) || d.profile.Does(release.DefaultsHugePagesDespiteRequest))
	}))
	if !fixed && len(own.Limits) == 0 {
		return
	}
	d.fillPodLevel("requests", &own.Requests, fromContainers, only(totalRequests, isCPUOrMemory))
	d.fillPodLevel("requests", &own.Requests, "the pod's limit", only(own.Limits, podLevel))
	if fixed {
		d.fillPodLevel("limits", &own.Limits, "the containers' limits", impliedPodLimits(d.pod, totalLimits))
	}
}

// impliedPodLimits covers the pod-level requests that every container has a limit for.
func impliedPodLimits(pod *v1.Pod, totalLimits v1.ResourceList) v1.ResourceList {
	limits := v1.ResourceList{}
	for name, request := range only(pod.Spec.Resources.Requests, resourcehelper.IsSupportedPodLevelResource) {
		total, limited := totalLimits[name]
		if !limited || slices.ContainsFunc(containers(pod), func(c container) bool { return !has(c.Resources.Limits, name) }) {
			continue
		}
		limits[name] = total
		if request.Cmp(total) > 0 {
			limits[name] = request
		}
	}
	return limits
}

func (d *draft) fillPodLevel(kind string, list *v1.ResourceList, source string, values v1.ResourceList) {
	for _, name := range fill(list, values) {
		d.changed(stepDefaulting, "pod-level %s.%s %s came from %s", kind, name, amount(values, name), source)
	}
}

// containerTotals returns the most that pod's containers ask for at one time.
func containerTotals(pod *v1.Pod) (requests, limits v1.ResourceList) {
	// The helper for limits leaves some out from v0.38, and that for requests is the same in every version.
	asking := &v1.Pod{Spec: v1.PodSpec{InitContainers: slices.Clone(pod.Spec.InitContainers), Containers: slices.Clone(pod.Spec.Containers)}}
	for c := range footprint.Containers(&asking.Spec) {
		c.Resources.Requests = c.Resources.Limits
	}
	var specOnly resourcehelper.PodResourcesOptions
	return resourcehelper.AggregateContainerRequests(pod, specOnly), resourcehelper.AggregateContainerRequests(asking, specOnly)
}

// fill copies the values that list lacks, and returns their names in order.
func fill(list *v1.ResourceList, values v1.ResourceList) []v1.ResourceName {
	var added []v1.ResourceName
	for name, value := range values {
		if has(*list, name) {
			continue
		}
		if *list == nil {
			*list = v1.ResourceList{}
		}
		(*list)[name] = value.DeepCopy()
		added = append(added, name)
	}
	slices.Sort(added)
	return added
}

func only(list v1.ResourceList, keep func(v1.ResourceName) bool) v1.ResourceList {
	kept := v1.ResourceList{}
	for name, value := range list {
		if keep(name) {
			kept[name] = value
		}
	}
	return kept
}

// lacksAny reports whether other names a resource that list does not.
func lacksAny(list, other v1.ResourceList) bool {
	for name := range other {
		if !has(list, name) {
			return true
		}
	}
	return false
}

func roundUp(lists ...v1.ResourceList) {
	for _, list := range lists {
		for name, value := range list {
			value.RoundUp(resource.Milli)
			list[name] = value
		}
	}
}

func amount(list v1.ResourceList, name v1.ResourceName) string {
	value := list[name]
	return value.String()
}
