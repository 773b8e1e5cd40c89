package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func TestRejections(t *testing.T) {
	l := lab.Begin(t, enforcing)
	l.Advertise(widget, "2")
	run(l, with(lab.Pod("holder", "cpu=12", "memory=64Mi", widget+"=1"), hostPort(8080)))
	node := l.Node()
	if version := node.Status.NodeInfo.KubeletVersion; version != os.Getenv("NODEFIT_E2E_VERSION")+"+nodefit" {
		t.Errorf("the kubelet reports version %s", version)
	}

	const short = "Node didn't have enough resource: "
	for _, test := range []struct {
		pod                      *v1.Pod
		reason, message, counted string
	}{
		{lab.Pod("cpu", "cpu=4500m"), "OutOfcpu", short + "cpu, requested: 4500, used: 12000, capacity: 16000", "OutOfcpu"},
		{lab.Pod("memory", "memory=64Ti"), "OutOfmemory",
			fmt.Sprintf(short+"memory, requested: %d, used: %d, capacity: %d", 64<<40, 64<<20, node.Status.Allocatable.Memory().Value()), "OutOfmemory"},
		{lab.Pod("widget", widget+"=2"), "OutOf" + widget, short + widget + ", requested: 2, used: 1, capacity: 2", "OutOfExtendedResources"},
		{with(lab.Pod("port"), hostPort(8080)), "NodePorts",
			"Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports", "Other"},
		{with(lab.Pod("affinity"), func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{"zone": "b"} }), "NodeAffinity",
			"Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector", "Other"},
		{with(lab.Pod("os"), func(p *v1.Pod) { p.Spec.OS = &v1.PodOS{Name: v1.Windows} }), "PodOSNotSupported",
			"Failed to admit pod as the OS field doesn't match node OS", "PodOSNotSupported"},
		{lab.Pod("cores", cores+"=100"), "WorkloadCapacityMissing",
			"Node does not advertise the workload resource " + cores + " in its capacity or allocatable", "Other"},
	} {
		rejections := func() float64 { return l.Metric("kubelet_admission_rejections_total", `reason="`+test.counted+`"`) }
		before, ours := rejections(), l.Metric(decisions, `mode="enforce"`, `verdict="reject"`)
		wantRejected(t, l.Submit(test.pod), test.reason, test.message)
		l.Eventually(func() error {
			if got := rejections() - before; got != 1 {
				return fmt.Errorf("%s: the kubelet counted %v rejections as %s", test.pod.Name, got, test.counted)
			}
			return nil
		})
		if got := l.Metric(decisions, `mode="enforce"`, `verdict="reject"`) - ours; got != 1 {
			t.Errorf("%s: nodefit counted %v rejections", test.pod.Name, got)
		}
	}

	if lines := l.KubeletLog("nodefit rejects pod", `pod="default/cpu"`); len(lines) != 1 || !strings.Contains(lines[0], "default/holder=12") {
		t.Errorf("want one line that names the holder, got %q", lines)
	}
	if lines := l.KubeletLog("Predicate failed on Pod", `pod="default/cpu"`, short); len(lines) != 1 {
		t.Errorf("want the stock line once, got %q", lines)
	}
	if l.Metric("kubelet_nodefit_decision_duration_seconds_count") == 0 {
		t.Error("no latency was measured")
	}

	l.Advertise(cores, "16000")
	run(l, lab.Pod("cores-advertised", cores+"=100"))
}

func TestTaintStopsAllButStaticPods(t *testing.T) {
	l := lab.Begin(t, enforcing)
	l.ChangeNode(taint)
	wantRejected(t, l.Submit(lab.Pod("plain")), "TaintToleration", "Predicate TaintToleration failed: node(s) had taints that the pod didn't tolerate")

	static := with(lab.Pod("static", "cpu=1"), func(p *v1.Pod) { p.Spec.NodeName = "" })
	prediction := l.Predict(static, "--static")
	if err := prediction.Verify(l.AwaitRunning(l.AddStaticPod(static))); err != nil {
		t.Error(err)
	}
}

func TestCriticalPodPreempts(t *testing.T) {
	l := lab.Begin(t, enforcing)
	run(l, with(lab.Pod("guaranteed", "cpu=4", "memory=64Mi"), guaranteed))
	run(l, lab.Pod("large", "cpu=7"))
	run(l, lab.Pod("small", "cpu=4"))

	pod := with(lab.Pod("critical", "cpu=4"), critical)
	if victims := l.Predict(pod).Preempts; !slices.Equal(victims, []string{"default/small"}) {
		t.Errorf("predicted victims %q", victims)
	}
	run(l, pod)
	for _, pod := range l.Pods() {
		if running := pod.Status.Phase == v1.PodRunning; running == (pod.Name == "small") {
			t.Errorf("pod %s is %s: %s", pod.Name, pod.Status.Phase, pod.Status.Reason)
		}
	}
}
