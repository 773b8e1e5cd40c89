package decode

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/randfill"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/decode/limit"
	"github.com/nodefit/nodefit/internal/objects"
)

func empty(like objects.Object) objects.Object {
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(objects.Object)
}

func filler(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(1e12), resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.FromInt32(c.Int31()) },
		func(v *metav1.FieldsV1, _ randfill.Continue) { *v = metav1.FieldsV1{} },
		func(m *map[string]string, c randfill.Continue) {
			*m = map[string]string{c.String(0): c.String(0), []string{"other", "kubernetes.io/config.hash"}[c.Intn(2)]: "x"}
		},
	)
}

// Every field of every kind is filled, so this also holds the streaming
// allow-list and objects.Trim to the same result.
func TestAgreesWithAPIServerDecoder(t *testing.T) {
	var trimmer Trimmer
	for _, kind := range []objects.Object{
		&v1.Pod{}, &v1.Node{}, &v1.Namespace{}, &v1.LimitRange{}, &v1.Event{}, &eventsv1.Event{},
		&schedulingv1.PriorityClass{}, &nodev1.RuntimeClass{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{},
		&appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &batchv1.Job{}, &batchv1.CronJob{},
	} {
		for seed := range int64(30) {
			o := empty(kind)
			filler(seed).Fill(o)
			data, err := json.Marshal(o)
			if err != nil {
				t.Fatal(err)
			}
			// The second time, its parts come from the cache.
			for range 2 {
				if err := compare(t, &trimmer, data, kind); err != nil {
					t.Fatalf("%T, seed %d: %v", kind, seed, err)
				}
			}
		}
	}
}

// compare fails the test if we accept data and differ from the peer on it.
func compare(t *testing.T, trimmer *Trimmer, data []byte, kind objects.Object) error {
	t.Helper()
	whole, trimmed, want := empty(kind), empty(kind), empty(kind)
	_, trimErr := trimmer.Decode(data, trimmed)
	if _, err := Whole(data, whole); err != nil {
		return err
	}
	// The peer merges duplicates, and refuses the 1.0 that kubectl sends as 1.
	if duplicates, err := kjson.UnmarshalStrict(data, want, kjson.DisallowDuplicateFields); err != nil || len(duplicates) > 0 {
		return errors.Join(append(duplicates, err)...)
	}
	if trimErr != nil {
		t.Fatalf("only the Trimmer refuses %s: %v", data, trimErr)
	}
	apicompat.Record(want, apicompat.Dropped(whole)) // the peer drops later fields without a trace
	if !reflect.DeepEqual(want, whole) {
		t.Fatalf("Whole(%s) (-want +got):\n%s", data, cmp.Diff(want, whole))
	}
	if want = objects.Trim(want); !reflect.DeepEqual(want, trimmed) {
		t.Fatalf("Decode(%s) (-want +got):\n%s", data, cmp.Diff(want, trimmed))
	}
	return nil
}

func TestReplicasShareTheirSpec(t *testing.T) {
	var trimmer Trimmer
	var pods [2]v1.Pod
	for i, image := range []string{"a", "b"} {
		if _, err := trimmer.Decode([]byte(`{"spec":{"containers":[{"name":"c","image":"`+image+`"}]}}`), &pods[i]); err != nil {
			t.Fatal(err)
		}
	}
	if a, b := pods[0].Spec.Containers, pods[1].Spec.Containers; &a[0] != &b[0] || cap(a) != len(a) {
		t.Error("want one list of containers, with no room to append in place")
	}
}

func TestEveryPodGetsItsDoubt(t *testing.T) {
	var trimmer Trimmer
	for range 2 {
		warnings, err := trimmer.Decode([]byte(`{"spec":{"fromTheFuture":1,"containers":[{"Resources":{},"imagee":""}]}}`), &v1.Pod{})
		want := []objects.Doubt{{Kind: objects.Misspelt, Path: "spec.containers[0].Resources", Problem: `unknown field; did you mean "resources"?`}}
		if err != nil || !cmp.Equal(warnings, want) {
			t.Errorf("got %q, %v", warnings, err)
		}
	}
}

func TestElementLimit(t *testing.T) {
	data := `{"spec":{"containers":[{}` + strings.Repeat(",{}", limit.Elements) + `]}}`
	if _, err := Whole([]byte(data), &v1.Pod{}); err == nil || !strings.Contains(err.Error(), "spec.containers: more than the limit") {
		t.Errorf("got %v", err)
	}
}

var seeds = []string{
	`{"kind":"Pod","metadata":{"name":"a\u00e9\n","labels":{"a":"b"},"annotations":{"kubernetes.io/config.hash":"1","x":null},"creationTimestamp":"2026-01-02T03:04:05Z"}}`,
	`{"spec":{"priority":-1,"hostUsers":false,"containers":[null,{"resources":{"limits":{"cpu":1.5e0,"memory":"1Gi"}},"volumeMounts":[{"bindMountOptions":[]},{}]}],"volumes":[{"emptyDir":{}},{"emptyDir":null}]}}`,
	`[1, -0.5E+3, true, null, {"": []}]`,
}

func FuzzValidate(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := Validate(data); (err == nil) != json.Valid(data) && !errors.Is(err, limit.ErrDepth) {
			t.Fatalf("Validate(%q) = %v, unlike encoding/json", data, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	var trimmer Trimmer
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := trimmer.Decode(data, &v1.Pod{}); err == nil && !json.Valid(data) {
			t.Fatalf("accepted invalid JSON %q", data)
		}
		_ = compare(t, &trimmer, data, &v1.Pod{}) // Either side may refuse the input.
	})
}
