package managed_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/managed"
)

func TestRewrites(t *testing.T) {
	const guaranteed = " pod CPUs requests modifications because it has guaranteed QoS class"
	for _, tc := range []struct {
		name string
		pod  *v1.Pod
		// api is nil where the API server does as the kubelet does.
		static, api []string
	}{
		{
			name: "requests of a container and an init container",
			pod:  podOf(container("a", "cpu=400m memory=64Mi", ""), container("i", "cpu=1 memory=32Mi", "")),
			static: []string{
				"a: cores=400 memory=64Mi / cores=400", "i: cores=1k memory=32Mi / cores=1k",
				`R/a={"cpushares":409}`, `R/i={"cpushares":1024}`, optedIn,
			},
		},
		{
			name:   "a cpu limit moves to the annotation",
			pod:    podOf(container("a", "cpu=250m memory=250Mi", "cpu=500m memory=500Mi")),
			static: []string{"a: cores=250 memory=250Mi / cores=250 memory=500Mi", `R/a={"cpushares":256,"cpulimit":500}`, optedIn},
		},
		{
			name:   "Guaranteed",
			pod:    podOf(container("a", "", "cpu=100m memory=100Mi")),
			static: []string{"a: / cpu=100m memory=100Mi", "warning=skipping" + guaranteed},
			api:    []string{"a: / cpu=100m memory=100Mi", "warning=skip" + guaranteed},
		},
		{
			name:   "a zero cpu request is still Guaranteed",
			pod:    podOf(container("a", "cpu=0 memory=1Gi", "cpu=1 memory=1Gi")),
			static: []string{"a: cpu=0 memory=1Gi / cpu=1 memory=1Gi", "warning=skipping" + guaranteed},
			api:    []string{"a: cpu=0 memory=1Gi / cpu=1 memory=1Gi", "warning=skip" + guaranteed},
		},
		{
			name:   "a zero memory request is not",
			pod:    podOf(container("a", "cpu=1 memory=0", "cpu=1 memory=1Gi")),
			static: []string{"a: cores=1k memory=0 / cores=1k memory=1Gi", `R/a={"cpushares":1024,"cpulimit":1000}`, optedIn},
		},
		{
			name:   "cpu alone",
			pod:    podOf(container("a", "cpu=250m", "")),
			static: []string{"error: managed container a does not have memory requests", "a: cpu=250m /", optedIn},
			api:    []string{"a: cpu=250m /", "warning=skip pod CPUs requests modifications because it will change the pod QoS class from Burstable to BestEffort"},
		},
		{
			name:   "a second container with memory alone",
			pod:    podOf(container("a", "cpu=1m memory=10Mi", ""), container("b", "memory=20Mi", "")),
			static: []string{"error: managed container b does not have cpu requests", "a: cpu=1m memory=10Mi /", "b: memory=20Mi /", optedIn},
			api:    []string{"a: cores=1 memory=10Mi / cores=1", "b: memory=20Mi /", `R/a={"cpushares":2}`, optedIn},
		},
		{
			name:   "BestEffort",
			pod:    podOf(container("a", "", "")),
			static: []string{"a: /", optedIn},
			api:    []string{"a: /", `R/a={"cpushares": 2}`, optedIn},
		},
		{
			name: "shares at both ends of their range",
			pod:  podOf(container("a", "cpu=0 memory=1", ""), container("b", "cpu=9P memory=1", "")),
			static: []string{
				"a: cores=0 memory=1 / cores=0", "b: cores=9E memory=1 / cores=9E",
				`R/a={"cpushares":2}`, `R/b={"cpushares":262144}`, optedIn,
			},
		},
		{
			name:   "a payload that does not parse",
			pod:    annotated(podOf(container("a", "cpu=400m memory=64Mi", "")), target, "{"),
			static: []string{"a: cores=400 memory=64Mi / cores=400", `R/a={"cpushares":409}`, "target={"},
			api: []string{`error: Pod "p" is invalid: metadata.Annotations: Invalid value: {"` + target + `":"{"}: ` +
				`failed to get workload annotation effect: failed to parse "{" annotation value: unexpected end of JSON input`},
		},
		{
			name:   "a padded payload and a stale resource annotation",
			pod:    annotated(annotated(podOf(container("a", "cpu=1 memory=1", "")), target, " "+preferred), "resources.workload.openshift.io/gone", "{}"),
			static: []string{"a: cores=1k memory=1 / cores=1k", `R/a={"cpushares":1024}`, "R/gone={}", "target= " + preferred},
			api:    []string{"a: cores=1k memory=1 / cores=1k", `R/a={"cpushares":1024}`, optedIn},
		},
		{
			name:   "a mirror pod",
			pod:    annotated(podOf(container("a", "cpu=1 memory=1", "")), "kubernetes.io/config.source", "file"),
			static: []string{"a: cores=1k memory=1 / cores=1k", "kubernetes.io/config.source=file", `R/a={"cpushares":1024}`, optedIn},
			api:    []string{"a: cpu=1 memory=1 /", "kubernetes.io/config.source=file", optedIn},
		},
	} {
		if tc.api == nil {
			tc.api = tc.static
		}
		t.Run(tc.name+"/static", func(t *testing.T) { checkRewrite(t, managed.RewriteStaticPod, tc.pod, tc.static) })
		t.Run(tc.name+"/API", func(t *testing.T) {
			checkRewrite(t, func(pod *v1.Pod) (*v1.Pod, error) {
				return managed.MutatePod(pod, allowing("management"), managed.Partitioned)
			}, tc.pod, tc.api)
		})
	}
}

// checkRewrite also checks that the input is kept and that a second pass changes nothing.
func checkRewrite(t *testing.T, rewrite func(*v1.Pod) (*v1.Pod, error), pod *v1.Pod, want []string) {
	t.Helper()
	before := summary(pod, nil)
	got, err := rewrite(pod)
	if diff := cmp.Diff(want, summary(got, err)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(before, summary(pod, nil)); diff != "" {
		t.Errorf("the input was changed:\n%s", diff)
	}
	if err == nil {
		if diff := cmp.Diff(want, summary(rewrite(got))); diff != "" {
			t.Errorf("second pass (-want +got):\n%s", diff)
		}
	}
}

func TestStaticPodWithSeveralTargetsUsesTheFirst(t *testing.T) {
	pod := annotated(podOf(container("a", "cpu=1 memory=1", "")), "target.workload.openshift.io/storage", "")
	checkRewrite(t, managed.RewriteStaticPod, pod,
		[]string{"a: cores=1k memory=1 / cores=1k", `R/a={"cpushares":1024}`, optedIn, "target.workload.openshift.io/storage="})
}

func TestStaticPodWithoutTargetIsUnchanged(t *testing.T) {
	pod := podOf(container("a", "cpu=1 memory=1", ""))
	pod.Annotations = map[string]string{"resources.workload.openshift.io/a": "{}"}
	checkRewrite(t, managed.RewriteStaticPod, pod, []string{"a: cpu=1 memory=1 /", "R/a={}"})
}
