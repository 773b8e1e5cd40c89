package managed_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/managed"
)

func platformPod() *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "dns", Namespace: "platform", Annotations: map[string]string{
			"target.workload.openshift.io/management": `{"effect":"PreferredDuringScheduling"}`,
		}},
		Spec: v1.PodSpec{Containers: []v1.Container{{
			Name: "dns",
			Resources: v1.ResourceRequirements{Requests: v1.ResourceList{
				v1.ResourceCPU:    resource.MustParse("400m"),
				v1.ResourceMemory: resource.MustParse("64Mi"),
			}},
		}}},
	}
}

func ExampleCapacity() {
	cores := managed.Capacity(16)
	fmt.Println(managed.ManagementCores, &cores)
	// Output: management.workload.openshift.io/cores 16k
}

func ExampleValidateNode() {
	node := &v1.Node{Status: v1.NodeStatus{
		Capacity: v1.ResourceList{managed.ManagementCores: managed.Capacity(16)},
	}}
	for _, err := range managed.ValidateNode(node) {
		fmt.Println(err.Field, err.Type)
	}
	// Output: status.allocatable.workload.openshift.io/cores Required value
}

func ExampleRewriteStaticPod() {
	pod, err := managed.RewriteStaticPod(platformPod())
	if err != nil {
		fmt.Println("the kubelet runs the original:", err)
	}
	cores := pod.Spec.Containers[0].Resources.Requests[managed.ManagementCores]
	fmt.Println(&cores, pod.Annotations["resources.workload.openshift.io/dns"])
	// Output: 400 {"cpushares":409}
}

func ExampleMutatePod() {
	namespace := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:        "platform",
		Annotations: map[string]string{"workload.openshift.io/allowed": "management"},
	}}
	pod, err := managed.MutatePod(platformPod(), namespace, managed.Partitioned)
	if err != nil {
		fmt.Println("refused:", err)
		return
	}
	fmt.Println("rewritten:", managed.IsRewritten(pod))
	fmt.Println("invalid:", managed.ValidatePod(pod, namespace))
	// Output:
	// rewritten: true
	// invalid: <nil>
}
