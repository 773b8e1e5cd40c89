package managed

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WarningAnnotation is set on a pod that opted in but was not rewritten, and
// says why.
const WarningAnnotation = "workload.openshift.io/warning"

const (
	targetPrefix      = "target.workload.openshift.io/"
	resourcesPrefix   = "resources.workload.openshift.io/"
	allowedAnnotation = "workload.openshift.io/allowed"
	sourceAnnotation  = "kubernetes.io/config.source"
)

// OptsIn reports whether pod names a workload type, as one that asks to be partitioned does.
func OptsIn(pod *v1.Pod) bool { return len(suffixes(pod, targetPrefix)) > 0 }

// IsRewritten reports whether pod's cpu requests have already been exchanged
// for cores, as in a pod exported from a partitioned cluster.
func IsRewritten(pod *v1.Pod) bool {
	types := suffixes(pod, targetPrefix)
	converted := false
	for _, c := range containers(pod) {
		if has(c.Resources.Requests, v1.ResourceCPU) {
			return false
		}
		_, annotated := pod.Annotations[resourcesPrefix+c.Name]
		converted = converted || annotated && slices.ContainsFunc(types, func(workloadType string) bool {
			return has(c.Resources.Requests, coresOf(workloadType))
		})
	}
	return converted
}

// suffixes returns, sorted, what follows prefix in the keys of pod's annotations.
func suffixes(pod *v1.Pod, prefix string) []string {
	var found []string
	for key := range pod.Annotations {
		if suffix, ok := strings.CutPrefix(key, prefix); ok {
			found = append(found, suffix)
		}
	}
	slices.Sort(found)
	return found
}

// optedOut returns a copy of pod with no target or resource annotation.
func optedOut(pod *v1.Pod) *v1.Pod {
	pod = pod.DeepCopy()
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, targetPrefix) || strings.HasPrefix(key, resourcesPrefix)
	})
	return pod
}

// skipped returns an opted-out copy of pod that carries the warning.
func skipped(pod *v1.Pod, warning string) *v1.Pod {
	pod = optedOut(pod)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, WarningAnnotation, warning)
	return pod
}

// isMirror is the API server's test, which ignores the mirror annotation.
func isMirror(pod *v1.Pod) bool {
	source, ok := pod.Annotations[sourceAnnotation]
	return ok && source != "api"
}

// allows reports whether namespace lists workloadType, and whether it has a list at all.
func allows(namespace *v1.Namespace, workloadType string) (listed, annotated bool) {
	list, annotated := namespace.Annotations[allowedAnnotation]
	return slices.Contains(strings.Split(list, ","), workloadType), annotated
}
