package apiserver

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

// running returns a pod that upstream accepted, with a kubelet's status.
func (g generator) running(t *testing.T, empty upstream) *v1.Pod {
	valid := generator{Rand: g.Rand}
	for {
		manifest := valid.pod()
		manifest.Spec.NodeName = nodeName
		if draw.Chance(g, 3) {
			metav1.SetMetaDataAnnotation(&manifest.ObjectMeta, v1.MirrorPodAnnotationKey, "hash")
		}
		pod := empty.create(manifest).Pod
		if pod == nil {
			continue
		}
		pod.Status.Phase = v1.PodRunning
		for _, c := range pod.Spec.Containers {
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, v1.ContainerStatus{
				Name: c.Name, State: v1.ContainerState{Running: &v1.ContainerStateRunning{}}, Resources: usually(g, c.Resources.DeepCopy(), nil),
			})
		}
		return asRead(t, pod)
	}
}

func (g generator) resized(running *v1.Pod) *v1.Pod {
	pod := running.DeepCopy()
	for _, list := range [][]v1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			g.resize(&list[i].Resources)
			if g.mistake() {
				list[i].ResizePolicy = []v1.ContainerResizePolicy{g.resizePolicy()}
			}
		}
	}
	if pod.Spec.Resources != nil {
		g.resize(pod.Spec.Resources)
	} else if draw.Chance(g, 30) {
		g.addPodLevelResources(pod)
	}
	if extra := (v1.Container{Name: "extra", Image: "app:1"}); g.mistake() {
		pod.Spec.Containers = append(pod.Spec.Containers, extra)
	} else if g.mistake() {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, extra)
	}
	return pod
}

func (g generator) resize(r *v1.ResourceRequirements) {
	if draw.Chance(g, 10) {
		*r = g.requirements(rareResources...)
		return
	}
	name := usually(g, draw.One(g, v1.ResourceCPU, v1.ResourceMemory), rareResources...)
	low, high := g.amounts(name)
	if _, set := r.Requests[name]; set && draw.Chance(g, 70) {
		r.Requests[name] = low
		if _, set := r.Limits[name]; set {
			r.Limits[name] = high
		}
	}
}

func TestResize(t *testing.T) {
	var reached tally
	underEachGateSet(t, *cases/2, func(t *testing.T, profile release.Profile, indexes []int) {
		empty := newUpstream(t, cluster{})
		for _, i := range indexes {
			g := newGenerator(i)
			running := g.running(t, empty)
			input := struct {
				Cluster           cluster
				Running, Manifest *v1.Pod
			}{g.cluster(), running, asRead(t, g.resized(running))}
			before := string(toJSON(input))

			server, theirs := newOurs(t, input.Cluster, profile), newUpstream(t, input.Cluster)
			node := input.Cluster.State.Nodes[0]
			outcome := server.Resize(running, input.Manifest, node)
			agree(t, i, input, answerOf(outcome), func() answer { return theirs.resize(running, input.Manifest) })
			reached.add(outcome)

			trimmed := server.Resize(objects.Trim(running), input.Manifest, objects.Trim(node))
			if got, want := answerOf(trimmed).Message, answerOf(outcome).Message; got != want {
				t.Fatalf("case %d: a trimmed pod gets %q, a whole one %q\ninput: %s", i, got, want, before)
			}
			if string(toJSON(input)) != before {
				t.Fatalf("case %d: the input was changed: %s", i, before)
			}
		}
	})
	reached.require(t,
		`LimitRanger: `, `usage per Container`, `QOS Class may not change`, `static pods cannot`, `windows pods cannot`, `without support for resize`,
		`: resource requests cannot be removed`, `: resource limits cannot be removed`, `pod-level resource \w+ cannot be removed`, `pod-level resources is forbidden`,
		`only cpu and memory resources are mutable`, `mutable at pod-level`, `init or sidecar containers are mutable`,
		`: containers may not be added`, `initContainers may not be added`,
		`requires features`, `only supported on linux nodes`, `allocatable resources: cpu`, `memory, requested`)
}
