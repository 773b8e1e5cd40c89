package simulate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/nodestate"
)

// traits each set a pod apart in one way that some check reads.
var traits = []func(*v1.Pod){
	func(*v1.Pod) {},
	func(p *v1.Pod) { p.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = resource.MustParse("1") },
	func(p *v1.Pod) { p.Spec.Containers[0].Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: 80}} },
	func(p *v1.Pod) { p.Labels = map[string]string{v1.LabelOSStable: "windows"} },
	func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{v1.LabelHostname: "n1"} },
	func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{"pool": "1"} },
	func(p *v1.Pod) {
		p.Spec.SecurityContext = &v1.PodSecurityContext{Sysctls: []v1.Sysctl{{Name: "kernel.sem", Value: "1"}}}
	},
}

func randomPod(r *rand.Rand, name string) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: v1.PodSpec{Containers: []v1.Container{{
		Name: "c", Image: name, Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("500m")}},
	}}}}
	traits[r.IntN(len(traits))](pod)
	return pod
}

func randomNode(r *rand.Rand, name string) simulate.Node {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, "pool": fmt.Sprint(r.IntN(2))}}}
	node.Status.NodeInfo.KubeletVersion = "v1.37.0"
	node.Status.Allocatable = v1.ResourceList{v1.ResourceCPU: resource.MustParse("2"), v1.ResourcePods: resource.MustParse("9")}
	pod := randomPod(r, "on-"+name)
	pod.UID, pod.Spec.NodeName, pod.Status = types.UID(pod.Name), name, v1.PodStatus{Phase: v1.PodRunning, StartTime: &metav1.Time{}}
	var facts nodestate.Facts
	if r.IntN(6) == 0 {
		facts.Unreadable = map[nodestate.Source]string{nodestate.SourcePods: "refused"}
	}
	return simulate.NewNode(node, []*v1.Pod{pod}, facts)
}

// With CustomChecks no two pods or nodes are alike, so that each is judged.
func TestLikenessChangesNoAnswer(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		var nodes []simulate.Node
		var manifests []objects.Manifest
		for i := range 8 {
			nodes = append(nodes, randomNode(r, fmt.Sprint("n", i)))
			manifests = append(manifests, objects.Manifest{Object: randomPod(r, fmt.Sprint("p", i))})
		}
		answers := func(custom bool) (lines []string) {
			outcomes, err := simulate.New(&objects.Set{}, nodes, simulate.Options{MaxReplicas: true, CustomChecks: custom}).Place(t.Context(), manifests)
			if err != nil {
				t.Fatal(err)
			}
			for _, o := range outcomes {
				lines = append(lines, fmt.Sprintln(o.Results[0].Pod, o.MaxReplicas.Fit, o.MaxReplicas.Limit.Verdict, o.MaxReplicas.Limit.Reason))
				for _, group := range o.Survey {
					lines = append(lines, fmt.Sprintln(group.Sample.Verdict, group.Reason, group.Nodes))
				}
			}
			return lines
		}
		if diff := cmp.Diff(answers(true), answers(false)); diff != "" {
			t.Fatalf("seed %d (-each judged +like ones once):\n%s", seed, diff)
		}
	}
}
