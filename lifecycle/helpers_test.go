package lifecycle_test

import (
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

const (
	static, critical = podtest.Static, podtest.Critical

	windows = `{metadata: {labels: {kubernetes.io/os: windows}}, status: {nodeInfo: {operatingSystem: windows}}}`
	cores   = "management.workload.openshift.io/cores"
)

var pod, requests, limits = podtest.Pod, podtest.Requests, podtest.Limits

func stateOf(node, facts string, pods ...*v1.Pod) *nodestate.State {
	return nodestate.New(podtest.Node(node), pods, *podtest.Parse[nodestate.Facts](facts))
}

func offers(list string) string {
	return `status: {capacity: {` + list + `}, allocatable: {` + list + `}}`
}

func condition(kind string) string {
	return `status: {conditions: [{type: ` + kind + `, status: "True"}]}`
}

// expect wants the decision's text to start with the first part of want, and to
// contain the others. Parts are separated by " … ".
func expect(t *testing.T, d lifecycle.Decision, want string) {
	t.Helper()
	parts := strings.Split(want, " … ")
	ok := strings.HasPrefix(strings.Replace(d.String(), " ns/"+d.Pod.Name, "", 1), parts[0])
	for _, part := range parts[1:] {
		ok = ok && strings.Contains(d.String(), part)
	}
	if !ok {
		t.Errorf("got  %s\nwant %s", d, want)
	}
}

func names(pods []*v1.Pod) string {
	var list []string
	for _, p := range pods {
		list = append(list, p.Name)
	}
	return strings.Join(list, " ")
}
