package lifecycle_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/note"
)

func on(version string) string { return "kubeletVersion: " + version }

func TestAnswersByRelease(t *testing.T) {
	const sidecarPort = `spec: {initContainers: [{name: proxy, restartPolicy: Always, ports: [{hostPort: 80}]}]}`
	old := pod("old", requests("cpu: 3"), `spec: {initContainers: [{name: proxy, restartPolicy: Always, ports: [{hostPort: 80}]}]}`)
	for name, c := range map[string]struct {
		node string
		pod  []string
		want map[string]string
	}{
		"a patch release": {"", []string{sidecarPort}, map[string]string{
			"v1.32.13": "admit", "v1.33.5-eks-113cf36": "admit", "v1.33.6+k3s1": "reject: NodePorts", "v1.34.0-gke.1": "reject: NodePorts",
			"v1.30.14": "unknown … not v1.30.14", "v1.39.0": "unknown … 1.31 and 1.32",
		}},
		"the refusal that wins": {taint, []string{requests("cpu: 2")}, map[string]string{"v1.37.2": "reject: OutOfcpu", "v1.38.0-rc.0": "reject: TaintToleration"}},
		"no release differs":    {"", []string{requests("cpu: 1")}, map[string]string{"v1.20.0": "admit", "v1.45.0": "admit"}},
		"none takes it":         {"", []string{requests("cpu: 9")}, map[string]string{"v1.20.0": "reject: OutOfcpu", "v1.45.0": "reject: OutOfcpu"}},
		"sidecars are new":      {"", []string{sidecar}, map[string]string{"v1.28.0": "unknown … sidecars", "v1.29.0": "admit"}},
		"no allocatable": {"status: {allocatable: null}", nil, map[string]string{
			"v1.35.11": "reject: OutOfpods", "v1.35.12": "unknown … no allocatable", "v1.37.3": "reject: OutOfpods",
		}},
	} {
		for version, want := range c.want {
			t.Run(name+"/"+version, func(t *testing.T) {
				expect(t, lifecycle.New().Admit(pod("new", c.pod...), stateOf(c.node, on(version), old)), want)
			})
		}
	}
}

func TestAssumingTheNearestRelease(t *testing.T) {
	state := stateOf("", on("v1.40.0"), pod("web", requests("cpu: 1")))
	grown := pod("web", requests("cpu: 9"))
	expect(t, lifecycle.New().Resize(grown, state), "unknown … rules of resizing")
	expect(t, lifecycle.New(lifecycle.Assume(note.UnsupportedRelease)).Resize(grown, state), "reject: OutOfcpu")
}

func TestRestartOrderByRelease(t *testing.T) {
	born := func(name, year string, more ...string) *v1.Pod {
		return pod(name, append(more, requests("cpu: 3"), `metadata: {creationTimestamp: "`+year+`-01-01T00:00:00Z"}`)...)
	}
	waiting, started := born("waiting", "2020"), born("started", "2025", `status: {phase: Running, containerStatuses: [{name: app, allocatedResources: {cpu: 3}}]}`)
	for version, want := range map[string]string{"v1.37.2": "waiting", "v1.38.0": "started"} {
		if _, after := lifecycle.New().Restart(stateOf("", on(version), waiting, started)); names(after.Pods()) != want {
			t.Errorf("%s keeps %s, want %s", version, names(after.Pods()), want)
		}
	}
	if _, after := lifecycle.New().Restart(stateOf("", on("v1.38.0"), born("b", "2020"), born("a", "2020"))); names(after.Pods()) != "a" {
		t.Errorf("of two pods of one age, 1.38 keeps %s, want the lower UID", names(after.Pods()))
	}
}
