package footprint

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// plain is CPU in nanocores and whole bytes of memory. It is small enough to
// stay in registers, which is what makes heldIfPlain fast.
type plain struct{ cpu, memory int64 }

// These bounds leave room for the sum of more containers than a pod can have.
const (
	maxPlainCPUs   = 1 << 12
	maxPlainMemory = 1 << 48
	maxPlainTerms  = 1 << 10
)

// heldIfPlain is Held for the usual pod, which a kubelet measures a hundred
// times for each admission: app containers with only CPU and memory, which ask
// no more than its status shows. It reports false for any other.
func (r Rules) heldIfPlain(pod *v1.Pod) (Amounts, bool) {
	spec, status := &pod.Spec, &pod.Status
	if !r.podTotals || !r.podLevelStatus || r.claims || len(spec.InitContainers) > 0 || len(spec.Containers) > maxPlainTerms ||
		spec.Resources != nil || spec.Overhead != nil || status.AllocatedResources == nil || status.Resources == nil || status.Resources.Requests == nil {
		return Amounts{}, false
	}
	var total plain
	for i := range spec.Containers {
		requests, ok := plainOf(spec.Containers[i].Resources.Requests)
		if !ok {
			return Amounts{}, false
		}
		total = plain{total.cpu + requests.cpu, total.memory + requests.memory}
	}
	allocated, allocatedOK := plainOf(status.AllocatedResources)
	actuated, actuatedOK := plainOf(status.Resources.Requests)
	largest := plain{max(allocated.cpu, actuated.cpu), max(allocated.memory, actuated.memory)}
	// Whether the spec counts matters only if it asks for more.
	if !allocatedOK || !actuatedOK || total.cpu > largest.cpu || total.memory > largest.memory {
		return Amounts{}, false
	}
	return Amounts{CPU: (largest.cpu + nanosPerMilli - 1) / nanosPerMilli, Memory: largest.memory}, true
}

func plainOf(list v1.ResourceList) (p plain, ok bool) {
	unread := len(list)
	if q, found := list[v1.ResourceCPU]; found {
		if cores := q.AsApproximateFloat64(); !(cores >= 0 && cores < maxPlainCPUs) {
			return p, false
		}
		p.cpu, unread = q.ScaledValue(resource.Nano), unread-1
	}
	if q, found := list[v1.ResourceMemory]; found {
		if p.memory, ok = q.AsInt64(); !ok || p.memory < 0 || p.memory > maxPlainMemory {
			return p, false
		}
		unread--
	}
	return p, unread == 0
}
