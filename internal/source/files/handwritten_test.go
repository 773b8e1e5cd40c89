package files_test

import (
	"strings"
	"testing"

	"github.com/nodefit/nodefit/internal/source/files"
)

func TestHandwrittenStatePodsGetDefaults(t *testing.T) {
	const state = `
apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  hostNetwork: true
  containers:
  - name: app
    ports: [{containerPort: 53}]
    resources: {requests: {memory: 1Mi}, limits: {cpu: 2, memory: 1Gi}}
`
	set, err := files.Reader{Stdin: strings.NewReader(state)}.State(t.Context(), "-")
	if err != nil {
		t.Fatal(err)
	}
	pod := set.Pods[0]
	c := pod.Spec.Containers[0]
	if requests := c.Resources.Requests; pod.Namespace != "default" || c.Ports[0].HostPort != 53 || requests.Cpu().Value() != 2 || requests.Memory().Value() != 1<<20 {
		t.Errorf("namespace %q, ports %v, requests %v", pod.Namespace, c.Ports, requests)
	}
}
