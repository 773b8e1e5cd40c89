package operator

import (
	"flag"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/fixtures"
)

var kubelet = flag.String("kubelet", "", "how the default kubelet's version starts")

func TestWorkersFit(t *testing.T) {
	node := fixtures.SmallNode().Start()
	fixtures.AssertFits(t, node.Check(fixtures.Objects(workers("few", 3))))
	fixtures.AssertRejected(t, node.Check(fixtures.Objects(workers("many", 5))), "OutOfcpu")
	if got := node.State().KubeletVersion(); !strings.HasPrefix(got, *kubelet) {
		t.Errorf("the node runs %s, want %s", got, *kubelet)
	}
}

// No API before v0.38 has the field, and none may read it as empty.
func TestLaterFieldIsUnknown(t *testing.T) {
	node := fixtures.SmallNode().KubeletVersion("v1.38.0").Start()
	result := node.Check(fixtures.YAML(`{apiVersion: v1, kind: Pod, metadata: {name: nested},
  spec: {containers: [{name: app, image: app, securityContext: {cgroupOptions: {mountMode: Writable}}}]}}`))
	if len(result.Pods) != 1 || result.Pods[0].Verdict != "unknown" {
		t.Errorf("got %s", result)
	}
}

// Kubelet 1.37 counts 3 CPUs for the running pod, by a status field that v0.34 lacks.
func TestOnlyACloseFitRestsOnAMissingField(t *testing.T) {
	node := fixtures.LoadNode("worker", "overhead.yaml").KubeletOnly().Start()
	for cpu, want := range map[string]string{"1": "admit", "2": map[bool]string{true: "unknown", false: "reject"}[*kubelet == "v1.34."], "3": "reject"} {
		if result := node.Check(fixtures.Pod("new").Requests("cpu=" + cpu)); len(result.Pods) != 1 || string(result.Pods[0].Verdict) != want {
			t.Errorf("%s CPUs: want %s, got %s", cpu, want, result)
		}
	}
}
