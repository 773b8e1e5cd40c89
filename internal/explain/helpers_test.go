package explain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

// second returns a time relative to the refusal.
func second(offset int) metav1.Time {
	return metav1.NewTime(time.Date(2026, 1, 1, 10, 0, offset, 0, time.UTC))
}

func cpu(millis int64) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: footprint.Quantity(v1.ResourceCPU, millis)}
}

// cluster has one node with 4 CPUs.
func cluster(pods ...*v1.Pod) *inventory.Inventory {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-a"}}
	node.Status.NodeInfo.KubeletVersion = "v1.37.2"
	node.Status.Allocatable = v1.ResourceList{v1.ResourceCPU: resource.MustParse("4"), v1.ResourcePods: resource.MustParse("110")}
	return &inventory.Inventory{Objects: &objects.Set{Nodes: []*v1.Node{node}, Pods: pods}, Facts: map[string]nodestate.Facts{}}
}

type trait func(*v1.Pod)

// pod has been running for an hour, unless its traits say otherwise.
func pod(name string, millis int64, traits ...trait) *v1.Pod {
	p := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID("uid-" + name)}}
	p.Spec = v1.PodSpec{NodeName: "node-a", Containers: []v1.Container{{Name: "app", Resources: v1.ResourceRequirements{Requests: cpu(millis)}}}}
	p.Status.Phase = v1.PodRunning
	came(-3600)(p)
	for _, apply := range traits {
		apply(p)
	}
	return p
}

func came(offset int) trait {
	return func(p *v1.Pod) { p.CreationTimestamp, p.Status.StartTime = second(offset), new(second(offset)) }
}

func ended(offset int) trait {
	return func(p *v1.Pod) {
		p.Status.Phase = v1.PodSucceeded
		end := &v1.ContainerStateTerminated{StartedAt: *p.Status.StartTime, FinishedAt: second(offset)}
		p.Status.ContainerStatuses = []v1.ContainerStatus{{Name: "app", State: v1.ContainerState{Terminated: end}}}
	}
}

func failed(reason, message string) trait {
	return func(p *v1.Pod) {
		came(0)(p)
		p.Status.Phase, p.Status.Reason, p.Status.Message = v1.PodFailed, reason, message
	}
}

func outOfCPU(p *v1.Pod, used int64) string {
	return fmt.Sprintf("Node didn't have enough resource: cpu, requested: %d, used: %d, capacity: 4000", p.Spec.Containers[0].Resources.Requests.Cpu().MilliValue(), used)
}

func rejected(used int64) trait {
	return func(p *v1.Pod) { failed("OutOfcpu", rejectedPrefix+outOfCPU(p, used))(p) }
}

func mirror(p *v1.Pod) {
	p.Annotations = map[string]string{v1.MirrorPodAnnotationKey: "hash-" + p.Name, footprint.SourceAnnotation: "file"}
}

func ownedBy(kind, name string) trait {
	return func(p *v1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
	}
}

func hostPort(p *v1.Pod) { p.Spec.Containers[0].Ports = []v1.ContainerPort{{HostPort: 80}} }

func withEvent(inv *inventory.Inventory, pod, reason, message string, offset int) *inventory.Inventory {
	inv.Objects.Events = append(inv.Objects.Events, &v1.Event{
		InvolvedObject: v1.ObjectReference{Kind: "Pod", Namespace: "shop", Name: pod, UID: types.UID("uid-" + pod)},
		Reason:         reason, Message: message, LastTimestamp: second(offset), Source: v1.EventSource{Host: "node-a"},
	})
	return inv
}

func explainOne(t *testing.T, inv *inventory.Inventory, query Query) Explanation {
	t.Helper()
	explanations, err := Explain(inv, lifecycle.New(), query)
	if err != nil || len(explanations) != 1 {
		t.Fatalf("%d explanations, error %v", len(explanations), err)
	}
	return explanations[0]
}

// transcript lists the statements, one a line, with the pods that each names.
func transcript(e Explanation) string {
	var out strings.Builder
	for _, s := range e.Statements {
		fmt.Fprintf(&out, "%s: %s", s.Certainty, s.Text)
		for _, holder := range s.Holders {
			fmt.Fprintf(&out, " {%s %d}", footprint.Name(holder.Pod), holder.Amount)
		}
		for _, share := range s.Shares {
			fmt.Fprintf(&out, " %v", share)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func expect(t *testing.T, e Explanation, cause Cause, certainty Certainty, mention string) {
	t.Helper()
	if text := transcript(e); e.Cause != cause || e.Certainty != certainty || !strings.Contains(text, mention) {
		t.Errorf("got %s (%s), want %s (%s) with %q in:\n%s", e.Cause, e.Certainty, cause, certainty, mention, text)
	}
}

func parse(text string) *Text {
	var t Text
	if err := t.Read(strings.NewReader(text), nil); err != nil {
		panic(err)
	}
	return &t
}
