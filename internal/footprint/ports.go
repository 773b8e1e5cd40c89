package footprint

import (
	"cmp"
	"iter"

	v1 "k8s.io/api/core/v1"
)

// AnyIP is the one host IP that the kubelet treats as a wildcard; "::" is not.
const AnyIP = "0.0.0.0"

// HostPorts yields each host port that the pod reserves, with its container.
// Ports of transient init containers do not count.
func HostPorts(pod *v1.Pod) iter.Seq2[*v1.Container, *v1.ContainerPort] {
	return func(yield func(*v1.Container, *v1.ContainerPort) bool) {
		for c, transient := range Containers(&pod.Spec) {
			for i := range c.Ports {
				if !transient && c.Ports[i].HostPort > 0 && !yield(c, &c.Ports[i]) {
					return
				}
			}
		}
	}
}

// HostPorts yields those of HostPorts that this kubelet counts.
func (r Rules) HostPorts(pod *v1.Pod) iter.Seq2[*v1.Container, *v1.ContainerPort] {
	if !r.sidecarPorts {
		pod = &v1.Pod{Spec: v1.PodSpec{Containers: pod.Spec.Containers}}
	}
	return HostPorts(pod)
}

// HasHostPorts reports whether the pod reserves any host port.
func HasHostPorts(pod *v1.Pod) bool {
	for range HostPorts(pod) {
		return true
	}
	return false
}

// PortsClash reports whether two host ports cannot be reserved together.
func PortsClash(a, b *v1.ContainerPort) bool {
	if a.HostPort != b.HostPort || cmp.Or(a.Protocol, v1.ProtocolTCP) != cmp.Or(b.Protocol, v1.ProtocolTCP) {
		return false
	}
	ipA, ipB := cmp.Or(a.HostIP, AnyIP), cmp.Or(b.HostIP, AnyIP)
	return ipA == ipB || ipA == AnyIP || ipB == AnyIP
}
