package nodestate_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/podtest"
	"github.com/nodefit/nodefit/nodestate"
)

// shapes are the things that a pod can be, each as a patch.
var shapes = []string{
	``, podtest.Requests("cpu: 3, example.com/gpu: 1"), `spec: {containers: [{name: app, resources: {limits: {cpu: 2}}}]}`,
	`spec: {containers: [{name: app, ports: [{hostPort: 80}, {hostPort: 79}]}]}`,
	`status: {phase: Running}`, `status: {phase: Succeeded}`, `status: {phase: Failed, reason: OutOfcpu, message: full}`,
	`spec: {nodeName: other}`, `spec: {nodeName: null}`, `metadata: {generation: 2}`, `metadata: {uid: null}`,
	`{spec: {overhead: {cpu: 100m}}, status: {allocatedResources: {cpu: 2100m}, resources: {requests: {cpu: 2100m}}}}`,
	`status: {conditions: [{type: PodResizePending, reason: Deferred}], containerStatuses: [{name: app, allocatedResources: {cpu: 500m}, resources: {requests: {cpu: 500m}}}]}`,
	`metadata: {annotations: {kubernetes.io/config.mirror: hash-NAME}}`,
}

const hostFacts = `{
	staticPods: [{metadata: {namespace: ns, name: p0, uid: file, annotations: {kubernetes.io/config.source: file}}, spec: {containers: [{name: app, resources: {requests: {cpu: 7}}}]}}],
	checkpoints: {podFolders: [p1-0, p2-1], allocations: {p3-0: {containers: {app: {requests: {cpu: 250m}}}}}}}`

// account is all that a state says, in an order of its own.
func account(s *nodestate.State) (lines []string) {
	say := func(parts ...any) { lines = append(lines, fmt.Sprintln(parts...)) }
	for _, name := range []v1.ResourceName{v1.ResourcePods, v1.ResourceCPU, "example.com/gpu"} {
		allocatable, listed := s.Allocatable(name)
		say(name, s.Used(name), allocatable, listed)
		for _, h := range s.Holders(name) {
			say(name, h.Pod.Name, h.Pod.UID, h.Amount, h.OverheadTwice)
		}
	}
	for _, pod := range s.Pods() {
		say("counts", pod.String(), "found", pod.UID == "" || s.Pod(pod.UID) == pod)
	}
	for i, port := range s.HostPorts() {
		say("port", port.Pod.Name, port.Port.HostPort)
		say("port number", i, port.Port.HostPort)
	}
	for _, pod := range s.Started() {
		say("started", pod.Name)
	}
	for _, refusal := range s.Refusals() {
		say(refusal)
	}
	if facts := s.Facts(); facts.Checkpoints != nil {
		say("folders", facts.Checkpoints.PodFolders, "manifests", len(facts.StaticPods))
	}
	say(s.Release(), s.Facts().Unreadable)
	slices.Sort(lines)
	return lines
}

func TestUpdatesGiveWhatNewGives(t *testing.T) {
	var pods []*v1.Pod
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		name := fmt.Sprint("p", random.IntN(5))
		patches := []string{fmt.Sprintf(`{metadata: {uid: %s-%d}, spec: {nodeName: worker}}`, name, random.IntN(2)), podtest.Requests("cpu: 1")}
		for range random.IntN(4) {
			patches = append(patches, strings.ReplaceAll(shapes[random.IntN(len(shapes))], "NAME", name))
		}
		pods = append(pods, podtest.Pod(name, patches...))
	}
	nodes := []*v1.Node{nil, podtest.Node(), podtest.Node(`status: {allocatable: {cpu: 8}}`), podtest.Node(`status: {nodeInfo: {kubeletVersion: v1.34.3}}`)}

	// All sequences start from the same states, as goroutines that share one do.
	var group sync.WaitGroup
	for kind, text := range []string{"", hostFacts} {
		facts := *podtest.Parse[nodestate.Facts](text)
		start := nodestate.New(nodes[1], nil, facts)
		for seed := range uint64(40) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, uint64(kind)))
				state, node, store := start, nodes[1], map[string]*v1.Pod{}
				for step := range 60 {
					switch pod, event := pods[random.IntN(len(pods))], random.IntN(10); {
					case event == 0:
						node = nodes[random.IntN(len(nodes))]
						state = state.WithNode(node)
					case event < 4:
						state = state.Without(store[pod.Name])
						delete(store, pod.Name)
					default:
						state, store[pod.Name] = state.With(pod), pod
					}
					if diff := cmp.Diff(account(nodestate.New(node, slices.Collect(maps.Values(store)), facts)), account(state)); diff != "" {
						t.Errorf("facts %d, seed %d, step %d (-New +updated):\n%s", kind, seed, step, diff)
						return
					}
				}
			})
		}
	}
	group.Wait()
}

func TestStatesThatGrowFromOneStayApart(t *testing.T) {
	start := nodestate.New(podtest.Node(), []*v1.Pod{podtest.Pod("old")}, nodestate.Facts{})
	var group sync.WaitGroup
	for branch := range 8 {
		group.Go(func() {
			states, pods := []*nodestate.State{start}, start.Pods()
			for i := range 20 {
				pods = append(pods, podtest.Pod(fmt.Sprint("p", branch, "-", i), podtest.Requests("example.com/gpu: 1")))
				states = append(states, states[i].Counting(pods[i+1]))
			}
			for i, state := range states {
				if !slices.Equal(state.Pods(), pods[:i+1]) || state.Used("example.com/gpu") != int64(i) {
					t.Errorf("branch %d, state %d: %d pods, %d devices", branch, i, len(state.Pods()), state.Used("example.com/gpu"))
				}
				for j, pod := range pods {
					if found := state.Pod(pod.UID) != nil; found != (j <= i) {
						t.Errorf("branch %d, state %d: finds pod %d: %v", branch, i, j, found)
					}
				}
			}
		})
	}
	group.Wait()
}

func TestStaticPodOutlivesItsMirror(t *testing.T) {
	mirror := podtest.Pod("p0", `metadata: {annotations: {kubernetes.io/config.mirror: hash}}`)
	state := nodestate.New(podtest.Node(), []*v1.Pod{mirror}, *podtest.Parse[nodestate.Facts](hostFacts))
	for name, c := range map[string]struct {
		state *nodestate.State
		want  int64
	}{
		"mirror deleted":           {state.Without(mirror), 7000},
		"static pod deleted":       {state.Without(state.Pods()...), 0},
		"and then the Node is new": {state.Without(state.Pods()...).WithNode(nil), 0},
		"not counted":              {state.NotCounting(mirror), 0},
	} {
		if got := c.state.Used(v1.ResourceCPU); got != c.want {
			t.Errorf("%s: %d millicores, want %d", name, got, c.want)
		}
	}
}

func TestAnEventConfirmsAnAssumedPod(t *testing.T) {
	stored := podtest.Pod("web", podtest.Requests("cpu: 2"))
	assumed := nodestate.New(podtest.Node(), nil, nodestate.Facts{}).Counting(podtest.Pod("web", `metadata: {uid: null}`, podtest.Requests("cpu: 1")))
	if kept := assumed.With(podtest.Pod("other")).WithNode(nil); kept.Used(v1.ResourceCPU) != 1000 {
		t.Errorf("other events leave %d millicores", kept.Used(v1.ResourceCPU))
	}
	if confirmed := assumed.With(stored); !slices.Equal(confirmed.Pods(), []*v1.Pod{stored}) || confirmed.Pod(types.UID("web")) != stored {
		t.Errorf("counts %v", confirmed.Pods())
	}
}

func TestCounterGivesWhatVerbatimGives(t *testing.T) {
	node, pods := podtest.MixedNode(20)
	random, counter := rand.New(rand.NewPCG(2, 2)), nodestate.NewCounter(nodestate.Facts{})
	for step := range 100 {
		// Like the kubelet's, these copies keep their UID and resourceVersion.
		i := random.IntN(len(pods))
		pods[i] = pods[i].DeepCopy()
		amount := resource.NewMilliQuantity(random.Int64N(4000), resource.DecimalSI)
		[]v1.ResourceList{pods[i].Spec.Containers[0].Resources.Requests, pods[i].Status.AllocatedResources, pods[i].Status.Resources.Requests}[random.IntN(3)][v1.ResourceCPU] = *amount
		random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
		if step%20 == 19 {
			node = node.DeepCopy()
			node.Status.NodeInfo.KubeletVersion = fmt.Sprint("v1.", 34+random.IntN(4), ".0")
		}
		active := pods[:10+random.IntN(10)]
		state := counter.Verbatim(node, active)
		if diff := cmp.Diff(account(nodestate.Verbatim(node, active, nodestate.Facts{})), account(state)); diff != "" {
			t.Fatalf("step %d (-Verbatim +Counter):\n%s", step, diff)
		}
	}
}

func TestCounterForgetsPodsThatLeft(t *testing.T) {
	counter, node := nodestate.NewCounter(nodestate.Facts{}), podtest.Node()
	left := func() weak.Pointer[v1.Pod] {
		pod := podtest.Pod("old")
		counter.Verbatim(node, []*v1.Pod{pod})
		return weak.Make(pod)
	}()
	counter.Verbatim(node, []*v1.Pod{podtest.Pod("new")})
	if runtime.GC(); left.Value() != nil {
		t.Error("the pod is still held")
	}
	runtime.KeepAlive(counter)
}

func TestPodsHoldWhatTheirAllocatedFormsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	node, samples := podtest.MixedNode(10)
	for round := range 200 {
		node, pods := node.DeepCopy(), make([]*v1.Pod, len(samples))
		node.Status.NodeInfo.KubeletVersion = fmt.Sprint("v1.", 34+round%4, ".0")
		for i := range pods {
			pod := samples[i].DeepCopy()
			pods[i], pod.Generation = pod, random.Int64N(3)
			containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
			containers[random.IntN(len(containers))].Resources.Requests[v1.ResourceCPU] = *resource.NewMilliQuantity(random.Int64N(900), resource.DecimalSI)
			switch status := &pod.Status; random.IntN(5) {
			case 0:
				status.AllocatedResources = nil
			case 1:
				status.ContainerStatuses[0].AllocatedResources = nil
			case 2:
				status.ContainerStatuses[0].Resources, status.Resources = nil, nil
			}
		}
		facts := nodestate.Facts{FeatureGates: map[string]bool{"InPlacePodVerticalScaling": round%8 != 0}}
		state := nodestate.New(node, pods, facts)
		if got, want := state.Holders(v1.ResourceCPU), nodestate.Verbatim(node, state.Pods(), facts).Holders(v1.ResourceCPU); !slices.Equal(got, want) {
			t.Fatalf("round %d: %s", round, cmp.Diff(want, got))
		}
	}
}
