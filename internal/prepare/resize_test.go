package prepare

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/release"
)

func resize(version string, running, manifest *v1.Pod) Outcome {
	node := parse[v1.Node](`{metadata: {name: node-a}, status: {allocatable: {cpu: 4, memory: 8Gi},
		declaredFeatures: [InPlacePodLevelResourcesVerticalScaling, InPlacePodVerticalScalingInitContainers]}}`)
	return NewAPIServer(shop(), Options{Profile: release.For(version, nil)}).Resize(running, manifest, node)
}

func TestResizeTakesOnlyTheNamedContainersResources(t *testing.T) {
	running := create(shop(), podWith("nodeName: node-a, containers: [{name: log}, {name: app, resources: {requests: {cpu: 1}}}]")).Pod
	running.Status.Phase = v1.PodRunning
	manifest := podWith("hostNetwork: true, containers: [{name: app, image: new, resources: {requests: {cpu: 2}}}]")

	want := running.DeepCopy()
	want.Spec.Containers[1].Resources = manifest.Spec.Containers[0].Resources
	if diff := cmp.Diff(Outcome{Pod: want}, resize("1.37", running, manifest)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestResizeByRelease(t *testing.T) {
	const (
		oneCPU   = "resources: {requests: {cpu: 1}}"
		nineCPUs = "resources: {requests: {cpu: 9}}"
		twoCPUs  = "resources: {requests: {cpu: 2}}"
		withDisk = "resources: {requests: {cpu: 1, ephemeral-storage: 1Gi}}"
	)
	app := func(resources string) string { return "containers: [{name: app, " + resources + "}]" }
	init := func(members string) string { return "initContainers: [{name: init, " + members + "}], " + bare }
	for _, tc := range []struct{ version, from, to, want string }{
		{"1.35", app(oneCPU), app(nineCPUs), ""},
		{"1.36", app(oneCPU), app(nineCPUs), "node didn't have enough allocatable resources: cpu, requested: 9000, allocatable: 4000"},
		{"1.34", oneCPU + ", " + bare, twoCPUs, "pods with pod-level resources cannot be resized"},
		{"1.35", oneCPU + ", " + bare, twoCPUs, "InPlacePodLevelResourcesVerticalScalingEnabled feature gate is disabled"},
		{"1.36", oneCPU + ", " + bare, twoCPUs, ""},
		{"1.35", init(oneCPU), init(twoCPUs), "resources for non-sidecar init containers are immutable"},
		{"1.36", init(oneCPU), init(twoCPUs), ""},
		{"1.35", init("restartPolicy: Always, " + oneCPU), init(withDisk), "only cpu and memory resources for sidecar containers are mutable"},
		{"1.37", app(oneCPU), "containers: [{name: ap}]", "containers may not be added or removed on resize"},
	} {
		checkRefusal(t, resize(tc.version, podWith("nodeName: node-a, "+tc.from), podWith(tc.to)), tc.want)
	}
}
