package managed_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/managed"
)

func burstable() *v1.Pod { return podOf(container("a", "cpu=400m memory=64Mi", "")) }

func withAnnotations(pod *v1.Pod, annotations map[string]string) *v1.Pod {
	pod.Annotations = annotations
	return pod
}

func TestMutatePodAsksTheClusterAndTheNamespace(t *testing.T) {
	const (
		untouched = "a: cpu=400m memory=64Mi /"
		forbidden = `error: pods "p" is forbidden: autoscaling.openshift.io/ManagementCPUsOverride `
		notListed = forbidden + `the pod namespace "n" does not allow the workload type management`
	)
	for _, tc := range []struct {
		name      string
		pod       *v1.Pod
		namespace *v1.Namespace
		cluster   managed.Cluster
		want      []string
	}{
		{"no list", burstable(), &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "n"}}, managed.Partitioned, []string{
			untouched, "warning=skipping pod CPUs requests modifications because the n namespace is not annotated with workload.openshift.io/allowed to allow workload partitioning",
		}},
		{"empty list", burstable(), allowing(""), managed.Partitioned, []string{notListed}},
		{"a space counts", burstable(), allowing("x, management"), managed.Partitioned, []string{notListed}},
		{"listed", burstable(), allowing("x,management"), managed.Partitioned, []string{"a: cores=400 memory=64Mi / cores=400", `R/a={"cpushares":409}`, optedIn}},
		{"no namespace", burstable(), nil, managed.Partitioned, []string{`error: namespaces "n" not found`}},
		{"unpartitioned, so the payload goes unread", annotated(burstable(), target, "{"), nil, managed.Unpartitioned, []string{untouched}},
		{"empty status", burstable(), nil, managed.EmptyStatus, []string{forbidden + "infrastructure resource has empty status"}},
		{"no target", withAnnotations(burstable(), map[string]string{"resources.workload.openshift.io/a": "{}"}), nil, managed.EmptyStatus, []string{untouched}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := summary(managed.MutatePod(tc.pod, tc.namespace, tc.cluster)); !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func checkInvalid(t *testing.T, err error, details ...string) {
	t.Helper()
	var causes []metav1.StatusCause
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) {
		causes = status.Status().Details.Causes
	} else if err != nil {
		t.Fatalf("%v is not Invalid", err)
	}
	if !slices.EqualFunc(causes, details, func(cause metav1.StatusCause, detail string) bool {
		return strings.HasSuffix(cause.Message, ": "+detail)
	}) {
		t.Errorf("got %v, want errors that end in %q", err, details)
	}
}

const severalTargets = "the pod can not have more than one workload annotations"

func TestMutatePodRefusesBadTargets(t *testing.T) {
	const effect = "failed to get workload annotation effect: the workload annotation value "
	for detail, annotations := range map[string]map[string]string{
		severalTargets: {target: preferred, target + "2": preferred},
		"the workload annotation key should have format target.workload.openshift.io/<workload_type>, when <workload_type> is non empty string": {
			"target.workload.openshift.io/": preferred,
		},
		effect + `map["a":"b" "effect":"c"] has more than one key`: {target: `{"effect":"c","a":"b"}`},
		effect + `map["Effect":"c"] does not have "effect" key`:    {target: `{"Effect":"c"}`},
		effect + `map[] does not have "effect" key`:                {target: `null`},
		`only "PreferredDuringScheduling" effect is supported`:     {target: `{"effect":"RequiredDuringScheduling"}`},
	} {
		_, err := managed.MutatePod(withAnnotations(burstable(), annotations), allowing("management"), managed.Partitioned)
		checkInvalid(t, err, detail)
	}
}

func TestValidatePod(t *testing.T) {
	const (
		resources   = "resources.workload.openshift.io/a"
		strayCores  = `the pod without workload annotations can not have containers with workload resources "management.workload.openshift.io/cores"`
		strayShares = "the pod without workload annotation can not have resource annotation"
	)
	for _, tc := range []struct {
		name        string
		annotations map[string]string
		namespace   *v1.Namespace
		want        []string
	}{
		{"rewritten", map[string]string{target: "unread", resources: `{"cpushares":2,"cpulimit":5}`}, allowing("management"), nil},
		{"namespace without a list", map[string]string{target: ""}, &v1.Namespace{}, nil},
		{"namespace unknown", map[string]string{target: ""}, nil, nil},
		{"mirror pod", map[string]string{"kubernetes.io/config.source": "file"}, nil, nil},
		{"type not listed", map[string]string{target: ""}, allowing("x"), []string{`the namespace "n" does not allow the workload type management`}},
		{"unknown field", map[string]string{target: "", resources: `{"cpuset":"0"}`}, nil, []string{`json: unknown field "cpuset"`}},
		{"no target", map[string]string{"kubernetes.io/config.source": "api", resources: "{}"}, nil, []string{strayShares, strayCores}},
		{"several targets count as none", map[string]string{target: "", target + "2": ""}, nil, []string{severalTargets, strayCores}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pod := withAnnotations(podOf(container("a", "cores=1", ""), container("i", "cores=2", "")), tc.annotations)
			checkInvalid(t, managed.ValidatePod(pod, tc.namespace), tc.want...)
		})
	}
}
