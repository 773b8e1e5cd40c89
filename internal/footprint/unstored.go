package footprint

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
)

// AsStored gives a pod that no API server has stored, and that therefore has no
// generation or class, the defaults that decide what it holds. Without them, a pod with only limits would count as nothing. It
// returns pod itself if there is nothing to add.
func AsStored(pod *v1.Pod) *v1.Pod {
	if pod.Generation != 0 || !LacksDefaults(pod) {
		return pod
	}
	return WithDefaults(pod)
}

// WithDefaults returns a copy in which limits stand in for missing requests, and
// a pod on the host's network reserves its container ports.
func WithDefaults(pod *v1.Pod) *v1.Pod {
	pod = pod.DeepCopy()
	for c := range Containers(&pod.Spec) {
		requestLimits(&c.Resources)
		for i := range c.Ports {
			if port := &c.Ports[i]; pod.Spec.HostNetwork {
				port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
			}
		}
	}
	if whole := pod.Spec.Resources; whole != nil {
		// The API server would take the containers' total, if they ask for any. The limit is no less.
		requestLimits(whole)
	}
	return pod
}

// LacksDefaults reports whether a pod has no class yet, and lacks what WithDefaults adds.
func LacksDefaults(pod *v1.Pod) bool {
	if pod.Status.QOSClass != "" {
		return false
	}
	spec := &pod.Spec
	for c := range Containers(spec) {
		if lacksRequests(&c.Resources) {
			return true
		}
		for i := range c.Ports {
			if spec.HostNetwork && c.Ports[i].HostPort == 0 {
				return true
			}
		}
	}
	return spec.Resources != nil && lacksRequests(spec.Resources)
}

func lacksRequests(r *v1.ResourceRequirements) bool {
	for name := range r.Limits {
		if _, set := r.Requests[name]; !set && !IsLimitOnly(name) {
			return true
		}
	}
	return false
}

func requestLimits(r *v1.ResourceRequirements) {
	for name, limit := range r.Limits {
		if r.Requests == nil {
			r.Requests = v1.ResourceList{}
		}
		if _, set := r.Requests[name]; !set && !IsLimitOnly(name) {
			r.Requests[name] = limit
		}
	}
}
