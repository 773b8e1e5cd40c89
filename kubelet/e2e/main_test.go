// Package e2e tests the patched kubelet and the command line in a real one-node
// cluster. Run it with `make e2e`.
package e2e

import (
	"os"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func TestMain(m *testing.M) { os.Exit(lab.Main(m)) }

const (
	cores  = "management.workload.openshift.io/cores"
	widget = "example.com/widget"

	decisions     = "kubelet_nodefit_decisions_total"
	disagreements = "kubelet_nodefit_disagreements_total"
	panics        = "kubelet_nodefit_panics_total"
)

// enforcing is the kubelet of most tests, which saves restarts.
var enforcing = lab.Kubelet{Flags: []string{"--enforce-workload-capacity"}}

func taint(node *v1.Node) {
	node.Spec.Taints = []v1.Taint{{Key: "team", Value: "a", Effect: v1.TaintEffectNoExecute}}
}

func with(pod *v1.Pod, change func(*v1.Pod)) *v1.Pod {
	change(pod)
	return pod
}

func hostPort(port int32) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		pod.Spec.Containers[0].Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: port}}
	}
}

func guaranteed(pod *v1.Pod) {
	resources := &pod.Spec.Containers[0].Resources
	resources.Limits = resources.Requests
}

func critical(pod *v1.Pod) { pod.Spec.PriorityClassName = "system-node-critical" }

// run submits a pod, as predicted, and waits until it runs.
func run(l *lab.Lab, pod *v1.Pod) *v1.Pod { return l.AwaitRunning(l.Submit(pod).Name) }

func wantRejected(t *testing.T, pod *v1.Pod, reason, message string) {
	t.Helper()
	if s := pod.Status; s.Phase != v1.PodFailed || s.Reason != reason || s.Message != "Pod was rejected: "+message {
		t.Errorf("pod %s is %s, %s: %s\nwant Failed, %s: %s", pod.Name, s.Phase, s.Reason, s.Message, reason, message)
	}
}
