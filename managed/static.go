package managed

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// RewriteStaticPod returns the pod that a kubelet with a [PinningFile] runs for
// a static pod read from a file. The pod must already be defaulted.
//
// The result is a copy, and is never nil. An error does not stop the pod: it
// says why the kubelet gave up the rewrite and runs the original. Of several
// workload types the kubelet picks any, and this function the first by name.
func RewriteStaticPod(pod *v1.Pod) (*v1.Pod, error) {
	types := suffixes(pod, targetPrefix)
	if len(types) == 0 || IsRewritten(pod) {
		return pod.DeepCopy(), nil
	}
	if qosClass(pod) == v1.PodQOSGuaranteed {
		return skipped(pod, "skipping pod CPUs requests modifications because it has guaranteed QoS class"), nil
	}
	rewritten := pod.DeepCopy()
	for _, c := range containers(rewritten) {
		if c.Resources.Requests == nil {
			continue
		}
		cpu := has(c.Resources.Requests, v1.ResourceCPU)
		memory := has(c.Resources.Requests, v1.ResourceMemory) || has(c.Resources.Limits, v1.ResourceMemory)
		switch {
		case cpu && memory:
			convert(rewritten, c, types[0])
		case cpu:
			return pod.DeepCopy(), fmt.Errorf("managed container %s does not have memory requests", c.Name)
		case memory:
			return pod.DeepCopy(), fmt.Errorf("managed container %s does not have cpu requests", c.Name)
		}
	}
	return rewritten, nil
}
