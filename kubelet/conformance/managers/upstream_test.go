//go:build linux

package managers

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	cadvisor "github.com/google/cadvisor/lib/model"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/kubelet/conformance/oracle"
	"github.com/nodefit/nodefit/nodestate"
)

// upstream speaks to an oracle's managers in our terms.
type upstream struct {
	t    testing.TB
	node node
	step func(oracle.Step) oracle.Outcome

	pods    []*v1.Pod
	removed sets.Set[types.UID]
	last    oracle.Outcome
}

// verdict is the kubelet's answer for a pod.
type verdict struct {
	Admit           bool
	Reason, Message string
}

// alphaOptions lets older releases take the options that were alpha in them.
var alphaOptions = map[string]bool{"CPUManagerPolicyAlphaOptions": true}

func (u *upstream) do(step oracle.Step) { u.last = u.step(step) }

// start returns why the kubelet does not, or "".
func (u *upstream) start() (failure string) {
	machine, err := json.Marshal(machineInfo(u.node.machine))
	must(u.t, err)
	p := u.node.policies
	u.removed = sets.New[types.UID]()
	u.do(oracle.Step{Start: &oracle.Setup{
		Machine: machine, Gates: alphaOptions, Devices: len(u.node.pools) > 0,
		TopologyPolicy: p.TopologyPolicy, TopologyScope: p.TopologyScope, TopologyOptions: p.TopologyOptions,
		CPUPolicy: p.CPUPolicy, CPUOptions: p.CPUOptions, ReservedCPUs: p.ReservedCPUs.List(), ReservedCPUCount: p.ReservedCPUCount,
		MemoryPolicy: p.MemoryPolicy, ReservedMemory: p.ReservedMemory,
	}})
	return u.last.Failure
}

func (u *upstream) stop() { u.do(oracle.Step{Stop: true}) }

func (u *upstream) admit(req numa.Request) verdict {
	if req.Resize {
		u.do(oracle.Step{Resize: req.Pod})
	} else {
		u.pods = append(u.without(req.Pod), req.Pod)
		u.do(oracle.Step{Admit: req.Pod})
	}
	return verdict{u.last.Reason == "", u.last.Reason, u.last.Message}
}

func (u *upstream) remove(pod *v1.Pod) {
	u.pods = u.without(pod)
	u.removed.Insert(pod.UID)
	u.do(oracle.Step{Remove: pod.UID})
}

func (u *upstream) without(pod *v1.Pod) []*v1.Pod {
	return slices.DeleteFunc(slices.Clone(u.pods), func(p *v1.Pod) bool { return p.UID == pod.UID })
}

// runPlugin registers the pool's plugin if it is not running, and lists its devices.
func (u *upstream) runPlugin(pool *numa.DevicePool, advises bool) {
	plugin := &oracle.Plugin{Resource: pool.Resource, Registers: pool.Plugin != numa.PluginRunning, Advises: advises}
	for _, d := range pool.Devices {
		plugin.Devices = append(plugin.Devices, oracle.Device{ID: d.ID, Unhealthy: d.Unhealthy, NUMANodes: d.NUMANodes})
	}
	pool.Plugin = numa.PluginRunning
	u.do(oracle.Step{RunPlugin: plugin})
}

func (u *upstream) stopPlugin(pool *numa.DevicePool) {
	pool.Plugin = numa.PluginStopped
	u.do(oracle.Step{StopPlugin: pool.Resource})
}

// state returns what the checkpoints would tell, with the NUMA nodes of all devices.
func (u *upstream) state() numa.State {
	shared, err := cpuset.Parse(u.last.SharedCPUs)
	must(u.t, err)
	state := numa.State{Devices: u.node.pools, Memory: map[int]nodestate.MemoryAccount{}, SharedCPUs: shared}
	for _, h := range u.last.Held {
		a := nodestate.Assignment{Pod: h.Pod, Container: h.Container, NUMANodes: h.NUMANodes, CPUs: h.CPUs, Devices: map[v1.ResourceName][]nodestate.Device{}}
		for _, block := range h.Memory {
			a.Memory = append(a.Memory, nodestate.MemoryBlock(block))
		}
		for name, ids := range h.Devices {
			a.Devices[name] = nil
			for _, id := range ids {
				a.Devices[name] = append(a.Devices[name], u.device(name, id))
			}
		}
		state.Assignments = append(state.Assignments, a)
	}
	for id, account := range u.last.Memory {
		state.Memory[id] = nodestate.MemoryAccount{Blocks: account.Blocks, Group: account.Group, Used: account.Used}
	}
	return state
}

// device returns a held device as the checkpoint has it, with its NUMA nodes.
func (u *upstream) device(name v1.ResourceName, id string) nodestate.Device {
	pool := u.node.pools[slices.IndexFunc(u.node.pools, func(p numa.DevicePool) bool { return p.Resource == name })]
	return nodestate.Device{ID: id, NUMANodes: pool.Devices[slices.IndexFunc(pool.Devices, withID(id))].NUMANodes}
}

func withID(id string) func(nodestate.Device) bool {
	return func(d nodestate.Device) bool { return d.ID == id }
}

func ascending(ids ...int) []int { return slices.Compact(slices.Sorted(slices.Values(ids))) }

func machineInfo(m nodestate.Machine) *cadvisor.MachineInfo {
	info, sockets := &cadvisor.MachineInfo{NumCores: len(m.CPUs)}, sets.New[int]()
	for _, n := range m.NUMANodes {
		node := cadvisor.Node{Id: n.ID, Memory: uint64(n.Memory)}
		for _, distance := range n.Distances {
			node.Distances = append(node.Distances, uint64(distance))
		}
		for _, name := range slices.Sorted(maps.Keys(n.HugePages)) { // a recording needs the same question each time
			node.HugePages = append(node.HugePages, cadvisor.HugePagesInfo{PageSize: uint64(pageSizes[name] >> 10), NumPages: uint64(n.HugePages[name] / pageSizes[name])})
		}
		for _, cpu := range m.CPUs {
			if cpu.NUMANode != n.ID {
				continue
			}
			sockets.Insert(cpu.Socket)
			i := slices.IndexFunc(node.Cores, func(c cadvisor.Core) bool { return c.Id == cpu.Core && c.SocketID == cpu.Socket })
			if i < 0 {
				i = len(node.Cores)
				node.Cores = append(node.Cores, cadvisor.Core{Id: cpu.Core, SocketID: cpu.Socket, UncoreCaches: []cadvisor.Cache{{Id: cpu.UncoreCache}}})
			}
			node.Cores[i].Threads = append(node.Cores[i].Threads, cpu.ID)
		}
		info.Topology = append(info.Topology, node)
	}
	info.NumSockets = sockets.Len()
	return info
}

func containers(pod *v1.Pod) []v1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}
