package prepare

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/release"
)

func create(state *objects.Set, manifest *v1.Pod) Outcome {
	return NewAPIServer(state, Options{Profile: newest}).Create(manifest)
}

func limitRange(name, items string) *v1.LimitRange {
	return parse[v1.LimitRange]("{metadata: {name: " + name + ", namespace: shop}, spec: {limits: [" + items + "]}}")
}

func TestCreateSaysWhereEachValueCameFrom(t *testing.T) {
	state := shop()
	state.LimitRanges = []*v1.LimitRange{limitRange("defaults", "{type: Container, defaultRequest: {cpu: 500m}}")}
	plugins, err := EnablePlugins("ExtendedResourceToleration", "PodTolerationRestriction", "LimitRanger")
	if err != nil {
		t.Fatal(err)
	}
	outcome := NewAPIServer(state, Options{Profile: newest, Plugins: plugins}).Create(podWith(
		"priorityClassName: high, runtimeClassName: kata, containers: [{name: app, resources: {limits: {example.com/gpu: 1}}}]"))
	checkTold(t, outcome,
		"Defaulting: container app: requests.example.com/gpu 1 came from its limit",
		"LimitRanger: container app: requests.cpu 500m came from LimitRange defaults",
		"Priority: priority 1000 came from PriorityClass high",
		"PodTolerationRestriction: toleration of node.kubernetes.io/memory-pressure:NoSchedule came from the rule for pods that are not BestEffort",
		"ExtendedResourceToleration: toleration of example.com/gpu:NoSchedule came from the request for that resource",
		"RuntimeClass: overhead.cpu 250m came from RuntimeClass kata")
}

func TestCreateWithObjectsMissing(t *testing.T) {
	const forbidden = `Forbidden: pods "web" is forbidden: `
	for _, tc := range []struct {
		name  string
		state *objects.Set
		spec  string
		want  []string
	}{
		{"no priority classes", &objects.Set{}, "priorityClassName: low, " + burstable, []string{
			"missing: the pod names PriorityClass low, and the state has no PriorityClasses", "kubectl get priorityclasses -o yaml",
		}},
		{"other priority classes", shop(), "priorityClassName: low, " + burstable, []string{forbidden + "no PriorityClass with name low was found"}},
		{"a system class", &objects.Set{}, "priorityClassName: system-node-critical, " + burstable, []string{
			"Priority: priority 2000001000 came from PriorityClass system-node-critical",
		}},
		{"a priority already resolved", &objects.Set{}, "priorityClassName: low, priority: 5, " + burstable, []string{
			"assumed: PriorityClass low, which is not in the state, still has the pod's priority of 5",
		}},
		{"no runtime classes", &objects.Set{}, "runtimeClassName: gvisor, " + burstable, []string{
			"missing: the pod names RuntimeClass gvisor, and the state has no RuntimeClasses", "kubectl get runtimeclasses -o yaml",
		}},
		{"other runtime classes", shop(), "runtimeClassName: gvisor, " + burstable, []string{forbidden + `pod rejected: RuntimeClass "gvisor" not found`}},
		{"no namespaces and open requests", &objects.Set{}, bare, []string{
			"assumed: namespace shop, which is not in the state, has no LimitRange to supply missing requests",
		}},
		{"a namespace and open requests", shop(), bare, nil},
	} {
		t.Run(tc.name, func(t *testing.T) { checkTold(t, create(tc.state, podWith(tc.spec)), tc.want...) })
	}
}

func TestRivalLimitRangesAreAnAssumption(t *testing.T) {
	state := shop()
	state.LimitRanges = []*v1.LimitRange{
		limitRange("b", "{type: Container, defaultRequest: {cpu: 2}}"),
		limitRange("a", "{type: Container, defaultRequest: {cpu: 9}}"),
		limitRange("a", "{type: Container, defaultRequest: {cpu: 1}}"),
	}
	checkTold(t, create(state, podWith(bare)),
		"LimitRanger: container app: requests.cpu 1 came from LimitRange a",
		"assumed: LimitRange a supplies requests.cpu before b does; the API server may take either")
	checkTold(t, create(state, podWith(burstable)))
}

func TestDefaultNamespaceReachesPodsAndLimitRanges(t *testing.T) {
	state := &objects.Set{LimitRanges: []*v1.LimitRange{limitRange("a", "{type: Container, defaultRequest: {cpu: 1}}")}}
	manifest := podWith(bare)
	manifest.Namespace, state.LimitRanges[0].Namespace = "", ""
	pod := NewAPIServer(state, Options{Profile: newest, Namespace: "ci"}).Create(manifest).Pod
	if cpu := pod.Spec.Containers[0].Resources.Requests.Cpu(); pod.Namespace != "ci" || cpu.Value() != 1 {
		t.Errorf("got namespace %q and cpu %s, want ci and 1", pod.Namespace, cpu)
	}
}

func TestExportedPodComesThroughWithoutItsClasses(t *testing.T) {
	stored := create(shop(), podWith("priorityClassName: high, runtimeClassName: kata, "+burstable)).Pod
	exported := stored.DeepCopy()
	exported.Status.Phase = v1.PodFailed
	exported.Spec.EphemeralContainers = []v1.EphemeralContainer{{}}

	others := shop()
	others.PriorityClasses[0].Name, others.RuntimeClasses[0].Name = "other", "other"
	for _, state := range []*objects.Set{{}, others} {
		outcome := create(state, exported)
		checkTold(t, outcome,
			"assumed: PriorityClass high, which is not in the state, still has the pod's priority of 1000",
			"assumed: RuntimeClass kata, which is not in the state, adds nothing that the pod does not have already")
		if diff := cmp.Diff(stored, outcome.Pod); diff != "" {
			t.Errorf("(-stored +got):\n%s", diff)
		}
	}
}

func TestEditedExportIsDefaultedAgain(t *testing.T) {
	exported := create(shop(), podWith(bare)).Pod
	exported.Spec.Resources = parse[v1.ResourceRequirements]("limits: {cpu: 2, memory: 1Gi}")
	pod := create(shop(), exported).Pod
	if cpu := pod.Spec.Resources.Requests.Cpu(); pod.Status.QOSClass != v1.PodQOSGuaranteed || cpu.Value() != 2 {
		t.Errorf("got %s and cpu %s, want Guaranteed and 2", pod.Status.QOSClass, cpu)
	}
}

func TestCreateRefusesByRelease(t *testing.T) {
	const (
		compares    = `tolerations: [{key: a, operator: Lt, value: "1"}], ` + bare
		initRestart = "initContainers: [{name: init, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}], " + bare
		neverResize = "restartPolicy: Never, containers: [{name: app, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]"
	)
	for _, tc := range []struct{ version, spec, want string }{
		{"1.34", compares, `supported values: "Equal", "Exists"`},
		{"1.35", compares, `supported values: "Equal", "Exists", "Lt", "Gt"`},
		{"1.35", initRestart, ""},
		{"1.36", initRestart, "must not be set to 'RestartContainer' for non-sidecar initContainers"},
		{"1.35", neverResize, "when `restartPolicy` is 'Never'"},
		{"1.36", neverResize, "when pod `restartPolicy` is 'Never'"},
	} {
		checkRefusal(t, NewAPIServer(shop(), Options{Profile: release.For(tc.version, nil)}).Create(podWith(tc.spec)), tc.want)
	}
}

func TestBadPluginSettings(t *testing.T) {
	const header = `"apiVersion": "podtolerationrestriction.admission.k8s.io/v1alpha1", "kind": "Configuration"`
	for _, tc := range []struct{ enable, configure, config, want string }{
		{"PodNodeSelectors", "", "", `"PodNodeSelectors" is not simulated`},
		{"Priority", "PodNodeSelector", "{}", "configured but not enabled"},
		{"Priority", "Priority", "{}", "takes no configuration"},
		{"PodNodeSelector", "PodNodeSelector", `{"podNodeSelectorPluginConfig": {"shop": "zone"}}`, `podNodeSelectorPluginConfig["shop"]: invalid selector`},
		{"PodNodeSelector", "PodNodeSelector", `[`, "configuration of PodNodeSelector: unexpected end"},
		{"PodTolerationRestriction", "PodTolerationRestriction", `{"default": []}`, "want apiVersion"},
		{"PodTolerationRestriction", "PodTolerationRestriction", `{` + header + `, "whiteList": []}`, `unknown field "whiteList"`},
		{"PodTolerationRestriction", "PodTolerationRestriction", `{` + header + `, "default": [{"value": "a"}]}`, "default[0].operator"},
	} {
		plugins, err := EnablePlugins(tc.enable)
		if err == nil {
			err = plugins.Configure(tc.configure, []byte(tc.config))
		}
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}
