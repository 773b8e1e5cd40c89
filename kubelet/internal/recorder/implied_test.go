package recorder

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/predicates"
)

func TestALaggingNodeIsCorrected(t *testing.T) {
	under := func(pressure v1.NodeConditionType) v1.NodeStatus {
		return v1.NodeStatus{Conditions: []v1.NodeCondition{{Type: pressure, Status: v1.ConditionTrue}}}
	}
	evicted := lifecycle.PodAdmitResult{Reason: "Evicted", Message: "The node had condition: [DiskPressure]. "}
	unsupported := lifecycle.PodAdmitResult{Reason: "PodFeatureUnsupported", Message: "Pod requires node features that are not available: UserNamespacesHostNetworkSupport"}
	for name, test := range map[string]struct {
		status v1.NodeStatus
		result lifecycle.PodAdmitResult
		check  predicates.Stock
		want   string
	}{
		"pressure has begun":   {v1.NodeStatus{}, evicted, predicates.NodePressure, evicted.Message},
		"pressure has changed": {under(v1.NodePIDPressure), evicted, predicates.NodePressure, evicted.Message},
		"pressure has ended":   {under(v1.NodeDiskPressure), refusal, predicates.NodePressure, ""},
		"a feature has gone":   {v1.NodeStatus{DeclaredFeatures: []string{"UserNamespacesHostNetworkSupport"}}, unsupported, predicates.DeclaredFeatures, unsupported.Message},
	} {
		m, facts := moment{pod: pod("new"), node: &v1.Node{Status: test.status}, result: test.result}, nodestate.Facts{KubeletVersion: "v1.37.0"}
		m.pod.Spec.HostNetwork, m.pod.Spec.HostUsers = true, new(false)
		correctNode(m, facts)
		var got string
		if _, findings := test.check.Evaluate(predicates.Input{Pod: m.pod, State: nodestate.Verbatim(m.node, nil, facts)}); len(findings) > 0 {
			got = findings[0].Message()
		}
		if got != test.want {
			t.Errorf("%s: the record gives %q, want %q", name, got, test.want)
		}
	}
}

func TestHoldingsThatExplainNothingAreDoubted(t *testing.T) {
	const gpu = "example.com/gpu"
	unallocated := lifecycle.PodAdmitResult{Reason: "UnexpectedAdmissionError", Message: "Allocate failed due to a shortage, which is unexpected"}
	for name, test := range map[string]struct {
		wanted string
		result lifecycle.PodAdmitResult
		want   predicates.Outcome
	}{
		"the device looks free":   {"1", unallocated, predicates.OutcomeUnknown},
		"there are too few":       {"2", unallocated, predicates.OutcomeRejected},
		"another handler refused": {"1", refusal, predicates.OutcomePassed},
	} {
		has, wants := v1.ResourceList{gpu: resource.MustParse("1")}, v1.ResourceList{gpu: resource.MustParse(test.wanted)}
		m := moment{pod: pod("new"), node: &v1.Node{Status: v1.NodeStatus{Capacity: has, Allocatable: has}}, result: test.result}
		m.pod.Spec.Containers[0].Resources = v1.ResourceRequirements{Requests: wants, Limits: wants}
		facts := nodestate.Facts{
			KubeletVersion: "v1.37.0", Config: &nodestate.Config{},
			Checkpoints: &nodestate.Checkpoints{Devices: map[v1.ResourceName][]nodestate.Device{gpu: {{ID: "a"}}}},
		}
		doubtHoldings(m, &facts)
		if got := outcome(predicates.ResourceManagers, m, facts); got != test.want {
			t.Errorf("%s: the record gives %s", name, got)
		}
	}
}
