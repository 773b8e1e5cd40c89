package objects

import (
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefit/nodefit/internal/apicompat"
)

func TestTrimKeepsAdmissionAndDropsSecrets(t *testing.T) {
	var pod v1.Pod
	err := yaml.UnmarshalStrict([]byte(`
metadata:
  name: keep-1
  labels: {a: keep-2}
  annotations: {note: SECRET, kubernetes.io/config.mirror: keep-3, target.workload.openshift.io/management: keep-4}
spec:
  securityContext: {sysctls: [{name: keep-5}]}
  volumes: [{name: keep-6, emptyDir: {medium: Memory}}, {name: a, secret: {secretName: SECRET}}]
  ephemeralContainers: [{name: keep-7, command: [SECRET]}]
  containers:
  - image: SECRET
    args: [SECRET]
    env: [{name: A, value: SECRET}]
    livenessProbe: {exec: {command: [SECRET]}}
    resources: {limits: {keep-8: 1}}
    volumeMounts: [{name: SECRET}, {name: b, bindMountOptions: [keep-9]}]
status:
  message: keep-10
  containerStatuses: [{image: SECRET, state: {terminated: {reason: keep-11, message: SECRET}}}]
`), &pod)
	if err != nil {
		t.Fatal(err)
	}
	before := pod.DeepCopy()
	text, err := json.Marshal(Trim(&pod))
	if err != nil || strings.Contains(string(text), "SECRET") || strings.Count(string(text), "keep-") != 11 {
		t.Errorf("got %s, %v", text, err)
	}
	if diff := cmp.Diff(before, &pod); diff != "" {
		t.Errorf("the input changed:\n%s", diff)
	}
}

// A misspelt name in an allow-list would drop its field in silence.
func TestAllowListsNameRealFields(t *testing.T) {
	unmatched := map[*Fields]map[string]*Fields{}
	var visit func(reflect.Type, *Fields)
	visit = func(typ reflect.Type, fields *Fields) {
		switch {
		case fields == nil:
		case typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice:
			visit(typ.Elem(), fields)
		case typ.Kind() == reflect.Struct:
			if unmatched[fields] == nil {
				unmatched[fields] = maps.Clone(fields.Members)
			}
			for name := range apicompat.Lacking(typ) {
				delete(unmatched[fields], name)
			}
			for _, field := range reflect.VisibleFields(typ) {
				if part, kept := fields.Members[JSONName(field)]; kept {
					delete(unmatched[fields], JSONName(field))
					visit(field.Type, part)
				}
			}
		}
	}
	visit(reflect.TypeFor[eventsv1.Event](), FieldsOf(&eventsv1.Event{}))
	for field := range reflect.TypeFor[Set]().Fields() {
		if field.Type.Kind() != reflect.Slice {
			continue
		}
		if o, ok := reflect.Zero(field.Type.Elem()).Interface().(Object); ok {
			visit(field.Type, FieldsOf(o))
			if new(Set).listFor(o) == nil {
				t.Errorf("Set.%s is missing from lists", field.Name)
			}
		}
	}
	for _, names := range unmatched {
		for name := range names {
			t.Errorf("no type has a field %q", name)
		}
	}
}

func podOn(node, version string) *Set {
	return &Set{Pods: []*v1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "p", ResourceVersion: version}, Spec: v1.PodSpec{NodeName: node}}}}
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct {
		first, second *Set
		wantNode      string
	}{
		"identical":           {podOn("a", ""), podOn("a", ""), "a"},
		"one has no version":  {podOn("a", "9"), podOn("a", ""), "a"},
		"newer comes second":  {podOn("a", "9"), podOn("b", "10"), "b"},
		"newer comes first":   {podOn("a", "10"), podOn("b", "9"), "a"},
		"same version":        {podOn("a", "9"), podOn("b", "9"), ""},
		"neither has version": {podOn("a", ""), podOn("b", ""), ""},
	} {
		err := c.first.Merge(c.second)
		if (err != nil) != (c.wantNode == "") || len(c.first.Pods) != 1 || err == nil && c.first.Pods[0].Spec.NodeName != c.wantNode {
			t.Errorf("%s: got %v, %v", name, c.first.Pods, err)
		}
	}
}

func TestApplyReplaces(t *testing.T) {
	set := podOn("a", "9")
	if set.Apply(podOn("b", "")); len(set.Pods) != 1 || set.Pods[0].Spec.NodeName != "b" {
		t.Errorf("got %v", set.Pods)
	}
}

func TestParseQuantity(t *testing.T) {
	for _, c := range []struct {
		name       v1.ResourceName
		text, want string
	}{
		{"cpu", " 0.5 ", "500m"},
		{"cpu", "9223372036854775807m", "9223372036854775807m"},
		{"cpu", "9223372036854775808m", "too large"},
		{"cpu", "1e16", "too large"},
		{"cpu", "-1e16", "too large"},
		{"memory", "1e16", "10e15"},
		{"memory", "7Ei", "7Ei"},
		{"memory", "8Ei", "too large"},
		{"memory", "10E", "too large"},
		{"memory", "1e-1000000000", "exponent"},
		{"memory", "1E99999999999999999999", "exponent"},
		{"memory", strings.Repeat("1", 65), "longer than"},
		{"memory", "1GB", "not a quantity"},
		{"memory", "Mi", "not a quantity"},
		{"memory", "", "not a quantity"},
	} {
		q, err := ParseQuantity(c.name, c.text)
		if err == nil && q.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %q: got %s, %v; want %s", c.name, c.text, &q, err, c.want)
		}
	}
}

func FuzzParseQuantity(f *testing.F) {
	for _, seed := range []string{"1.5Gi", "9e15", "1e-64", "9223372036854775807m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := ParseQuantity(v1.ResourceCPU, text)
		if err != nil {
			return
		}
		exact, _ := new(big.Rat).SetString(q.AsDec().String())
		if milli := exact.Mul(exact, big.NewRat(1000, 1)); !new(big.Int).Quo(milli.Num(), milli.Denom()).IsInt64() {
			t.Fatalf("%q is accepted, and is %s millicores", text, milli)
		}
	})
}
