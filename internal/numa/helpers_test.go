package numa

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/nodestate"
)

const (
	gib   = int64(1) << 30
	gpu   = v1.ResourceName("example.com/gpu")
	pages = v1.ResourceName("hugepages-2Mi")

	misaligned = "TopologyAffinityError: Resources cannot be allocated with Topology locality"
)

func unexpected(cause string) string {
	return "UnexpectedAdmissionError: Allocate failed due to " + cause + ", which is unexpected"
}

// machineOf has one socket a NUMA node, each with 4 cores of 2 threads in 2 caches, 8 GiB of memory and 2 GiB of huge
// pages. Node 0 has CPUs 0-7, node 1 has 8-15, and so on.
func machineOf(nodes int) nodestate.Machine {
	var m nodestate.Machine
	for id := range nodes {
		m.NUMANodes = append(m.NUMANodes, nodestate.NUMANode{ID: id, Memory: 10 * gib, HugePages: map[v1.ResourceName]int64{pages: 2 * gib}})
		for cpu := id * 8; cpu < id*8+8; cpu++ {
			m.CPUs = append(m.CPUs, nodestate.CPU{ID: cpu, Core: cpu % 8 / 2, Socket: id, NUMANode: id, UncoreCache: cpu / 4})
		}
	}
	return m
}

// policiesOf reads words such as "restricted pod static Static full-pcpus-only". The static policies reserve CPUs 0-1
// and 1 GiB on node 0.
func policiesOf(words string) Policies {
	p := Policies{TopologyOptions: map[string]string{optionMaxNodes: "64"}, CPUOptions: map[string]string{}}
	for _, word := range strings.Fields(words) {
		switch word {
		case topologyBestEffort, topologyRestricted, topologySingleNode:
			p.TopologyPolicy = word
		case scopePod:
			p.TopologyScope = word
		case optionClosest:
			p.TopologyOptions[word] = "true"
		case cpuStatic:
			p.CPUPolicy, p.ReservedCPUs = word, cpuset.New(0, 1)
		case memoryStatic:
			p.MemoryPolicy, p.ReservedMemory = word, map[int]v1.ResourceList{0: {v1.ResourceMemory: resource.MustParse("1Gi")}}
		default:
			p.CPUOptions[word] = "true"
		}
	}
	return p
}

// requestOf reads containers such as "init cpu=2; sidecar gpu=1; app memory=3Gi". Each has 1Gi unless it says otherwise.
func requestOf(uid, containers string) Request {
	pod := &v1.Pod{}
	pod.UID = types.UID(uid)
	for text := range strings.SplitSeq(containers, ";") {
		words := strings.Fields(text)
		list := v1.ResourceList{v1.ResourceMemory: resource.MustParse("1Gi")}
		for _, word := range words[1:] {
			name, amount, _ := strings.Cut(word, "=")
			if name == "gpu" || name == "nic" {
				name = "example.com/" + name
			}
			list[v1.ResourceName(name)] = resource.MustParse(amount)
		}
		c := v1.Container{Name: words[0], Resources: v1.ResourceRequirements{Requests: list, Limits: list}}
		switch c.Name {
		case "sidecar":
			c.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
			fallthrough
		case "init":
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
		default:
			pod.Spec.Containers = append(pod.Spec.Containers, c)
		}
	}
	return Request{Pod: pod, QOS: v1.PodQOSGuaranteed}
}

// gpusOn has a device for each letter: a digit is its NUMA node, "-" none, "?" unknown, and "x" an unhealthy one on node 0.
func gpusOn(places string) []DevicePool {
	pool := DevicePool{Resource: gpu}
	for i, place := range places {
		d := nodestate.Device{ID: "g" + strconv.Itoa(i), UnknownNUMA: place == '?'}
		switch place {
		case '-', '?':
		case 'x':
			d.NUMANodes, d.Unhealthy = []int{0}, true
		default:
			d.NUMANodes = []int{int(place - '0')}
		}
		pool.Devices = append(pool.Devices, d)
	}
	return []DevicePool{pool}
}

func managersOf(t *testing.T, machine nodestate.Machine, policies string, b Behaviours) *Managers {
	t.Helper()
	m, err := New(&machine, policiesOf(policies), b)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// admitAll admits the pods as p0, p1 and so on.
func admitAll(t *testing.T, m *Managers, state State, pods ...string) State {
	t.Helper()
	for i, pod := range pods {
		result := m.Admit(state, requestOf("p"+strconv.Itoa(i), pod))
		if result.Refusal != nil || result.Undetermined != nil {
			t.Fatalf("%s: %s", pod, summary(result))
		}
		state = result.State
	}
	return state
}

func summary(r Result) string {
	switch {
	case r.Undetermined != nil:
		return string(r.Undetermined.Cause) + ": " + r.Undetermined.Detail
	case r.Refusal != nil:
		return r.Refusal.Reason + ": " + r.Refusal.Message
	case r.PlacementVaries:
		return "admitted somewhere"
	case len(r.Placements) == 0:
		return "admitted"
	}
	var containers []string
	for _, a := range r.Placements {
		text := a.Container
		if len(a.CPUs) > 0 {
			text += " cpu=" + cpuset.New(a.CPUs...).String()
		}
		for _, block := range a.Memory {
			text += fmt.Sprintf(" %s=%s@%s", block.Resource, resource.NewQuantity(block.Bytes, resource.BinarySI), spanned(block))
		}
		for _, name := range slices.Sorted(maps.Keys(a.Devices)) {
			var ids []string
			for _, d := range a.Devices[name] {
				ids = append(ids, d.ID)
			}
			text += " " + strings.Join(ids, ",")
		}
		containers = append(containers, text)
	}
	return strings.Join(containers, "; ")
}

// scenario is one pod put to a machine that has admitted some others.
type scenario struct {
	name, policies string
	nodes          int // 2 if unset
	behaviours     Behaviours
	gpus           string
	earlier        []string
	// again makes the pod the first of the earlier ones.
	again  bool
	adjust func(*State, *Request)
	pod    string
	want   string
}

func (s scenario) admit(t *testing.T) Result {
	t.Helper()
	if s.nodes == 0 {
		s.nodes = 2
	}
	m := managersOf(t, machineOf(s.nodes), s.policies, s.behaviours)
	var state State
	if s.gpus != "" {
		state.Devices = gpusOn(s.gpus)
	}
	state, req := admitAll(t, m, state, s.earlier...), requestOf("new", s.pod)
	if s.again {
		req.Pod.UID = "p0"
	}
	if s.adjust != nil {
		s.adjust(&state, &req)
	}
	before := fmt.Sprint(state, req.Pod)
	result := m.Admit(state, req)
	if after := fmt.Sprint(state, req.Pod); after != before {
		t.Errorf("the inputs changed from\n%s\nto\n%s", before, after)
	}
	return result
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if got := summary(s.admit(t)); got != s.want {
				t.Errorf("got  %s\nwant %s", got, s.want)
			}
		})
	}
}
