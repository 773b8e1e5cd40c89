//go:build linux

package managers

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	cadvisor "github.com/google/cadvisor/lib/model"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	kubeletconfig "k8s.io/kubernetes/pkg/kubelet/apis/config"
	"k8s.io/kubernetes/pkg/kubelet/cm/containermap"
	"k8s.io/kubernetes/pkg/kubelet/cm/cpumanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/devicemanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/memorymanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/topologymanager"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

var (
	quiet    = logr.Discard()
	quietCtx = logr.NewContext(context.Background(), quiet)
)

// upstream is the kubelet's own managers, wired as its container manager wires them.
type upstream struct {
	node     node
	dir      string
	topology topologymanager.Manager
	cpus     cpumanager.Manager
	memory   memorymanager.Manager
	devices  *devicemanager.ManagerImpl // nil on a node without plugins
	// removed pods can come back from the device checkpoint, which is not written when they go.
	removed []*v1.Pod
	*kubeletPods
}

// kubeletPods is what the managers ask of the rest of the kubelet.
type kubeletPods struct {
	mu      sync.Mutex
	pods    []*v1.Pod
	syncing atomic.Bool
}

func (k *kubeletPods) active() []*v1.Pod {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.pods)
}

// set replaces or adds the pod with this UID, or drops it if pod is nil.
func (k *kubeletPods) set(uid types.UID, pod *v1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pods = slices.DeleteFunc(k.pods, func(p *v1.Pod) bool { return p.UID == uid })
	if pod != nil {
		k.pods = append(k.pods, pod)
	}
}

func (k *kubeletPods) AddSource(string)                            {}
func (k *kubeletPods) AllReady() bool                              { return !k.syncing.Load() }
func (k *kubeletPods) GetPodStatus(types.UID) (v1.PodStatus, bool) { return v1.PodStatus{}, false }

// skippedReconcile disarms the reconciliation that the CPU manager starts in the background, which would collect pods
// at a moment of its own and write to their container slices. It is the first to ask AllReady.
type skippedReconcile struct {
	*kubeletPods
	asked   atomic.Bool
	skipped chan struct{}
}

func (s *skippedReconcile) AllReady() bool {
	if !s.asked.Swap(true) {
		close(s.skipped)
		return false
	}
	return s.kubeletPods.AllReady()
}

func newUpstream(t testing.TB, n node) *upstream {
	u := &upstream{node: n, dir: stateDir(t), kubeletPods: &kubeletPods{}}
	must(t, u.start(nil))
	return u
}

// start builds the managers from the checkpoints, given the containers that are running.
func (u *upstream) start(running map[types.UID][]string) (err error) {
	info, p := machineInfo(u.node.machine), u.node.policies
	if u.topology, err = topologymanager.NewManager(quiet, info.Topology, p.TopologyPolicy, p.TopologyScope, p.TopologyOptions); err != nil {
		return err
	}
	if len(u.node.pools) > 0 {
		if err := u.startDevices(info, running); err != nil {
			return err
		}
	}
	total, perNode := reservations(p)
	if u.cpus, err = cpumanager.NewManager(quiet, p.CPUPolicy, p.CPUOptions, 24*time.Hour, info, p.ReservedCPUs, total, u.dir, u.topology); err != nil {
		return err
	}
	if u.memory, err = memorymanager.NewManager(quiet, p.MemoryPolicy, info, total, perNode, u.dir, u.topology); err != nil {
		return err
	}
	u.topology.AddHintProvider(quiet, u.cpus)
	u.topology.AddHintProvider(quiet, u.memory)
	sources := &skippedReconcile{kubeletPods: u.kubeletPods, skipped: make(chan struct{})}
	if err := u.cpus.Start(quietCtx, u.active, sources, u.kubeletPods, nil, containermap.NewContainerMap()); err != nil {
		return err
	}
	if p.CPUPolicy == "static" {
		<-sources.skipped
	} else {
		sources.asked.Store(true) // no other policy reconciles
	}
	return u.memory.Start(quietCtx, u.active, u.kubeletPods, u.kubeletPods, nil, containermap.NewContainerMap())
}

func (u *upstream) startDevices(info *cadvisor.MachineInfo, running map[types.UID][]string) (err error) {
	if errShared != nil {
		return errShared
	}
	if u.devices != nil {
		if err := u.devices.Stop(quiet); err != nil {
			return err
		}
	}
	if u.devices, err = devicemanager.NewManagerImpl(quiet, info.Topology, u.topology); err != nil {
		return err
	}
	containers, ids := containermap.NewContainerMap(), sets.New[string]()
	for uid, names := range running {
		for _, name := range names {
			containers.Add(string(uid), name, string(uid)+name)
			ids.Insert(string(uid) + name)
		}
	}
	u.topology.AddHintProvider(quiet, u.devices)
	return u.devices.Start(quiet, u.active, u.kubeletPods, containers, ids)
}

func (u *upstream) close(t testing.TB) {
	if u.devices != nil {
		must(t, u.devices.Stop(quiet))
		must(t, os.RemoveAll(kubeletDir+"/device-plugins"))
	}
	must(t, os.RemoveAll(u.dir))
}

func (u *upstream) admit(req numa.Request) lifecycle.PodAdmitResult {
	attrs := &lifecycle.PodAdmitAttributes{Pod: req.Pod, Operation: lifecycle.ResizeOperation}
	if !req.Resize {
		attrs.Operation = lifecycle.AddOperation
		u.set(req.Pod.UID, req.Pod)
	}
	return u.topology.Admit(quietCtx, attrs)
}

// remove lets the managers collect the pod. They release containers in map order, which can matter to memory, so the
// containers go one at a time.
func (u *upstream) remove(pod *v1.Pod) {
	defer u.syncing.Store(u.syncing.Swap(false))
	for rest := containers(pod); len(rest) > 0; {
		rest = rest[1:]
		u.set(pod.UID, &v1.Pod{ObjectMeta: pod.ObjectMeta, Spec: v1.PodSpec{Containers: rest}})
		u.memory.GetTopologyHints(quiet, &v1.Pod{}, &v1.Container{}, lifecycle.AddOperation)
	}
	u.set(pod.UID, nil)
	u.removed = append(u.removed, pod)
	u.collect()
}

// collect releases the CPUs and devices of all pods that are gone.
func (u *upstream) collect() {
	u.cpus.GetTopologyHints(quiet, &v1.Pod{}, &v1.Container{}, lifecycle.AddOperation)
	if u.devices != nil {
		u.devices.UpdateAllocatedDevices(quiet)
	}
}

// holdings returns what the pod's containers hold, in our terms.
func (u *upstream) holdings(pod *v1.Pod) []nodestate.Assignment {
	var all []nodestate.Assignment
	for _, c := range containers(pod) {
		uid := string(pod.UID)
		a := nodestate.Assignment{Pod: pod.UID, Container: c.Name, Devices: map[v1.ResourceName][]nodestate.Device{}}
		if mask := u.topology.GetAffinity(quiet, uid, c.Name).NUMANodeAffinity; mask != nil {
			a.NUMANodes = ascending(mask.GetBits()...)
		}
		cpus, _ := u.cpus.State().GetCPUSet(uid, c.Name)
		a.CPUs = cpus.List()
		for _, block := range u.memory.State().GetMemoryBlocks(uid, c.Name) {
			a.Memory = append(a.Memory, nodestate.MemoryBlock{Resource: block.Type, Bytes: int64(block.Size), NUMANodes: ascending(block.NUMAAffinity...)})
		}
		if u.devices != nil {
			for name, devices := range u.devices.GetDevices(uid, c.Name) {
				var held []nodestate.Device
				for _, id := range sets.List(sets.KeySet(devices)) {
					held = append(held, u.device(v1.ResourceName(name), id))
				}
				a.Devices[v1.ResourceName(name)] = held
			}
		}
		if len(a.CPUs) > 0 || len(a.Memory) > 0 || len(a.Devices) > 0 {
			all = append(all, a)
		}
	}
	return all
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

// state returns what the checkpoints would tell, with the NUMA nodes of all devices.
func (u *upstream) state() numa.State {
	state := numa.State{Devices: u.node.pools, Memory: map[int]nodestate.MemoryAccount{}, SharedCPUs: u.cpus.State().GetDefaultCPUSet()}
	for _, pod := range slices.Concat(u.active(), u.removed) {
		state.Assignments = append(state.Assignments, u.holdings(pod)...)
	}
	for id, node := range u.memory.State().GetMachineState() {
		used := map[v1.ResourceName]int64{}
		for name, table := range node.MemoryMap {
			used[name] = int64(table.Reserved)
		}
		state.Memory[id] = nodestate.MemoryAccount{Blocks: node.NumberOfAssignments, Group: ascending(node.Cells...), Used: used}
	}
	return state
}

func reservations(p numa.Policies) (v1.ResourceList, []kubeletconfig.MemoryReservation) {
	total := v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(int64(max(p.ReservedCPUCount, p.ReservedCPUs.Size())), resource.DecimalSI)}
	var perNode []kubeletconfig.MemoryReservation
	for id, limits := range p.ReservedMemory {
		perNode = append(perNode, kubeletconfig.MemoryReservation{NumaNode: int32(id), Limits: limits})
		for name, quantity := range limits {
			quantity.Add(total[name])
			total[name] = quantity
		}
	}
	return total, perNode
}

func machineInfo(m nodestate.Machine) *cadvisor.MachineInfo {
	info, sockets := &cadvisor.MachineInfo{NumCores: len(m.CPUs)}, sets.New[int]()
	for _, n := range m.NUMANodes {
		node := cadvisor.Node{Id: n.ID, Memory: uint64(n.Memory)}
		for _, distance := range n.Distances {
			node.Distances = append(node.Distances, uint64(distance))
		}
		for name, bytes := range n.HugePages {
			node.HugePages = append(node.HugePages, cadvisor.HugePagesInfo{PageSize: uint64(pageSizes[name] >> 10), NumPages: uint64(bytes / pageSizes[name])})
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
