package files

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// withDefaults gives a pod that no API server has stored its namespace, requests
// and host ports.
func withDefaults(pod *v1.Pod) *v1.Pod {
	if pod.ResourceVersion != "" {
		return pod
	}
	pod = footprint.WithDefaults(pod)
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	return pod
}
