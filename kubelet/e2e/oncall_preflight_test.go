package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func TestPreflightNamesWhatARestartRejects(t *testing.T) {
	l := lab.Begin(t, lab.Kubelet{Flags: stock.Flags, Config: allowSysctl})
	l.ChangeNode(func(node *v1.Node) { node.Labels["zone"] = "a" })
	tolerant := func(pod *v1.Pod) *v1.Pod {
		pod.Spec.Tolerations = []v1.Toleration{{Key: "team", Value: "a"}}
		return pod
	}
	older := l.Create(tolerant(lab.Pod("older", "cpu=6")))
	l.Create(tolerant(with(lab.Pod("zoned"), func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{"zone": "a"} })))
	l.Create(tolerant(with(lab.Pod("tuned"), unsafeSysctl)))
	l.Create(lab.Pod("intolerant"))
	// Timestamps have whole seconds, and pods of the same age come in any order.
	l.Eventually(func() error { return secondHasPassed(older.CreationTimestamp.Time) })
	l.Create(tolerant(lab.Pod("younger", "cpu=6")))
	for _, pod := range l.Pods() {
		l.AwaitRunning(pod.Name)
	}
	if harmless := ask(t, l, onNode, "preflight"); harmless.status != 0 || len(harmless.Results) != 5 {
		t.Errorf("before any change: %s", harmless)
	}

	// None of these changes troubles a pod until the kubelet starts again.
	l.ChangeNode(func(node *v1.Node) {
		delete(node.Labels, "zone")
		taint(node)
	})
	l.StopKubelet()
	l.AddStaticPod(with(lab.Pod("static", "cpu=5"), unbound))
	forecast := ask(t, l, onNode, "preflight", "--to-config", configWithout(t, allowSysctl))
	l.StartKubelet(stock)

	want := map[string]string{
		"default/younger": "OutOfcpu", "default/zoned": "NodeAffinity", "default/tuned": "SysctlForbidden", "default/intolerant": "TaintToleration",
	}
	if !maps.Equal(forecast.rejections(), want) || forecast.status != 1 || len(forecast.Results) != 6 {
		t.Fatalf("want the rejections %v among 6 pods: %s", want, forecast)
	}
	for _, r := range forecast.Results {
		settled := map[string]v1.PodPhase{"admit": v1.PodRunning, "reject": v1.PodFailed}[r.Verdict]
		pod := l.Await(path.Base(r.Pod), string(settled), func(pod *v1.Pod) bool { return pod.Status.Phase == settled })
		if err := r.Verify(pod); err != nil {
			t.Error(err)
		}
		// The log is whole by now, while a status may lag.
		if denials := l.KubeletLog("Pod admission denied", `pod="`+r.Pod+`"`); (len(denials) > 0) != (r.Verdict == "reject") {
			t.Errorf("the verdict on %s is %s, and the kubelet logged %q", r.Pod, r.Verdict, denials)
		}
	}
}

func secondHasPassed(timestamp time.Time) error {
	if time.Since(timestamp) < time.Second {
		return fmt.Errorf("it is still %s", timestamp)
	}
	return nil
}

// configWithout saves the kubelet's configuration, less a line.
func configWithout(t *testing.T, line string) string {
	t.Helper()
	config, err := os.ReadFile(lab.ConfigFile)
	if err != nil {
		t.Fatal(err)
	}
	return save(t, bytes.Replace(config, []byte(line), nil, 1))
}
