package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func TestShadowAgrees(t *testing.T) {
	const count, batch = 300, 25
	l := lab.Begin(t, lab.Kubelet{Flags: []string{"--nodefit-mode=shadow"}})
	l.Advertise(widget, "6")
	l.Advertise(gadget, "4")
	l.ChangeNode(func(node *v1.Node) {
		node.Labels["zone"] = "a"
		taint(node)
	})
	before := l.Metric(decisions, `mode="shadow"`)

	random, outcomes := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for i := range count {
		if i%batch == 0 {
			l.DeleteAll()
		}
		outcomes[l.Submit(generatePod(random, i)).Status.Reason]++
	}

	t.Log("outcomes by reason:", outcomes)
	for _, reason := range []string{
		"", "OutOfcpu", "OutOfmemory", "OutOf" + widget, "OutOf" + gadget, "NodeAffinity", "NodePorts", "TaintToleration",
		"PodOSNotSupported", "PodOSSelectorNodeLabelDoesNotMatch",
	} {
		if outcomes[reason] == 0 {
			t.Errorf("no generated pod ended with the reason %q", reason)
		}
	}
	if l.Metric("kubelet_preemptions") == 0 {
		t.Error("no generated pod preempted another")
	}
	if compared := l.Metric(decisions, `mode="shadow"`) - before - l.Metric(decisions, `verdict="unknown"`); compared != count {
		t.Errorf("compared %v pods", compared)
	}
	if l.Metric(disagreements)+l.Metric(panics) != 0 {
		t.Errorf("disagreements: %q\npanics: %q", l.KubeletLog("nodefit disagrees"), l.KubeletLog("panic in nodefit"))
	}
}

func TestShadowNoticesAWrongCheck(t *testing.T) {
	l := lab.Begin(t, lab.Kubelet{Program: "build/e2e/wrongkubelet", Flags: []string{"--nodefit-mode=shadow"}})
	l.ChangeNode(taint)
	if got := l.Metric(disagreements); got != 0 {
		t.Fatalf("%v disagreements before any pod met the taint", got)
	}
	if pod := l.Submit(lab.Pod("plain")); pod.Status.Reason != "TaintToleration" {
		t.Errorf("the stock handler did not decide: the pod is %s", pod.Status.Phase)
	}
	if got, lines := l.Metric(disagreements), l.KubeletLog("nodefit disagrees", `pod="default/plain"`); got != 1 || len(lines) != 1 {
		t.Errorf("counted %v disagreements, and logged %q", got, lines)
	}
}

func TestOffRunsNothing(t *testing.T) {
	l := lab.Begin(t, lab.Kubelet{Flags: []string{"--nodefit-mode=off"}})
	wantRejected(t, l.Submit(lab.Pod("large", "cpu=17")), "OutOfcpu", "Node didn't have enough resource: cpu, requested: 17000, used: 0, capacity: 16000")
	run(l, lab.Pod("cores", cores+"=100"))
	if got := fmt.Sprint(l.Metric(decisions), recordsOf(t, "large"), l.KubeletLog("nodefit rejects")); got != "0 [] []" {
		t.Errorf("decisions, records and log lines: %s", got)
	}
}
