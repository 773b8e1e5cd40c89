package prepare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/release"
)

// The comparison with upstream is in kubelet/conformance/apiserver. The tests
// here cover what it has no oracle for: older releases, a state with objects
// missing, partitioning, workloads and our own words.

var newest = release.For("v1.37.0", nil)

func parse[T any](text string) *T {
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return object
}

// podWith returns shop/web with the given members of its spec.
func podWith(spec string) *v1.Pod {
	return parse[v1.Pod]("{metadata: {name: web, namespace: shop}, spec: {" + spec + "}}")
}

const (
	bare      = "containers: [{name: app}]"
	burstable = "containers: [{name: app, resources: {requests: {cpu: 400m, memory: 64Mi}}}]"
)

// shop returns a state with a namespace and a class of each kind.
func shop() *objects.Set {
	return &objects.Set{
		Namespaces:      []*v1.Namespace{parse[v1.Namespace]("metadata: {name: shop, annotations: {workload.openshift.io/allowed: management}}")},
		PriorityClasses: []*schedulingv1.PriorityClass{parse[schedulingv1.PriorityClass]("{metadata: {name: high}, value: 1000}")},
		RuntimeClasses:  []*nodev1.RuntimeClass{parse[nodev1.RuntimeClass]("{metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}}}")},
	}
}

// told returns all that an outcome says, less the tolerations that every pod gets.
func told(o Outcome) (lines []string) {
	for _, change := range o.Changes {
		if change.Step != stepDefaultTolerationSeconds {
			lines = append(lines, string(change.Step)+": "+change.Text)
		}
	}
	for _, assumption := range o.Notes.Texts() {
		lines = append(lines, "assumed: "+assumption)
	}
	if o.Refusal != nil {
		lines = append(lines, string(o.Refusal.Reason)+": "+o.Refusal.Message)
	}
	if o.Missing != nil {
		lines = append(lines, "missing: "+o.Missing.Message, o.Missing.Command)
	}
	return lines
}

func checkTold(t *testing.T, o Outcome, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, told(o)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if set := slices.DeleteFunc([]bool{o.Pod != nil, o.Refusal != nil, o.Missing != nil}, func(b bool) bool { return !b }); len(set) != 1 {
		t.Errorf("want one of a pod, a refusal and a missing object, got %+v", o)
	}
}

// checkRefusal wants a message that ends in suffix, or a pod if suffix is empty.
func checkRefusal(t *testing.T, o Outcome, suffix string) {
	t.Helper()
	if suffix == "" && o.Pod == nil || suffix != "" && (o.Refusal == nil || !strings.HasSuffix(o.Refusal.Message, suffix)) {
		t.Errorf("got %q, want refusal %q", told(o), suffix)
	}
}
