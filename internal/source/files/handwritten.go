package files

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// withDefaults gives a pod that no API server has stored the defaults that
// decide what it holds. Without them, a pod with only limits would count as nothing.
func withDefaults(pod *v1.Pod) *v1.Pod {
	if pod.ResourceVersion != "" {
		return pod
	}
	pod = pod.DeepCopy()
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	for c := range footprint.Containers(&pod.Spec) {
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

func requestLimits(r *v1.ResourceRequirements) {
	for name, limit := range r.Limits {
		if r.Requests == nil {
			r.Requests = v1.ResourceList{}
		}
		if _, set := r.Requests[name]; !set {
			r.Requests[name] = limit
		}
	}
}
