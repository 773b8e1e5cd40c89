package chain

import (
	"encoding/json"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/decode"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
	"github.com/nodefit/nodefit/predicates"
)

type patchStep struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

const extraPath, extra = "/status/extraNodeAllocatableResources", `[{"requests": {"cpu": "2", "memory": "1Gi"}}]`

// setLater gives a pod a field that only 1.38's API has. Older kubelets drop it.
func (g *generator) setLater(pod *v1.Pod, path, value string, readers ...predicates.Stock) {
	g.s.Later[pod.UID] = append(g.s.Later[pod.UID], patchStep{"add", path, json.RawMessage(value)})
	for _, check := range readers {
		if within(g.release, "1.38", "1.38") && (check != predicates.Resources || g.on("DRANodeAllocatableResources")) {
			g.s.MayBeOpen = append(g.s.MayBeOpen, check.Name())
		}
	}
}

func (g *generator) laterFieldsOfResidents() {
	g.s.Later = map[types.UID][]patchStep{}
	for _, pod := range draw.Some(g, 1, g.s.Pods...) {
		g.setLater(pod, extraPath, extra, predicates.Resources)
	}
	for _, pod := range draw.Some(g, 3, g.s.Pods...) {
		g.setLater(pod, "/spec/podNetwork", `"Isolated"`) // nothing reads a resident's
	}
}

func (g *generator) laterFieldOfSubject() {
	switch pod := g.s.Pod; g.IntN(100) {
	case 0:
		g.setLater(pod, extraPath, extra, predicates.Resources, predicates.DeclaredFeatures)
	case 1:
		g.setLater(pod, "/spec/podNetwork", `"Isolated"`, predicates.DeclaredFeatures)
	case 2:
		g.setLater(pod, "/spec/containers/0/hostCgroupNamespace", `false`, predicates.DeclaredFeatures)
	case 3:
		g.setLater(pod, "/spec/containers/0/securityContext", `{"cgroupOptions": {"mountMode": "Writable"}}`, predicates.DeclaredFeatures)
	case 4:
		g.setLater(pod, "/spec/containers/0/securityContext", `{"seccompProfile": {"type": "OCI", "oci": {}}}`, predicates.DeclaredFeatures)
	}
}

func (s *scenario) encode(t *testing.T, pod *v1.Pod) []byte {
	steps := s.Later[pod.UID]
	if steps == nil {
		data, err := pod.Marshal()
		must(t, err)
		return data
	}
	data, err := json.Marshal(pod)
	must(t, err)
	text, err := json.Marshal(steps)
	must(t, err)
	patch, err := jsonpatch.DecodePatch(text)
	must(t, err)
	data, err = patch.Apply(data)
	must(t, err)
	return data
}

// asRead returns the pod as nodefit's decoder gives it.
func (s *scenario) asRead(t *testing.T, pod *v1.Pod) *v1.Pod {
	if s.Later[pod.UID] == nil {
		read := *pod
		apicompat.Record(&read, nil)
		return &read
	}
	read := &v1.Pod{}
	_, err := decode.Whole(s.encode(t, pod), read)
	must(t, err)
	return read
}
