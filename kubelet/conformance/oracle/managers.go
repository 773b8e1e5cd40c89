package oracle

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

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
	"k8s.io/utils/cpuset"
)

// addOperation is lifecycle.AddOperation, where a release has it.
const addOperation = "add"

// Managers are the kubelet's own, wired as its container manager wires them. The first Step starts them.
type Managers struct {
	setup    Setup
	dir      string
	topology topologymanager.Manager
	cpus     cpumanager.Manager
	memory   memorymanager.Manager
	devices  *devicemanager.ManagerImpl // nil on a node without plugins
	// removed pods can come back from the device checkpoint, which is not written when they go.
	removed []*v1.Pod
	kubeletPods
}

// Do takes a step. It fails only for a fault of the oracle or its host.
func (m *Managers) Do(step Step) (outcome Outcome, err error) {
	var failure error
	switch {
	case step.Start != nil:
		if err := m.prepare(*step.Start); err != nil {
			return outcome, err
		}
		failure = m.start(nil)
	case step.Restart != nil:
		m.syncing.Store(true)
		failure = m.start(*step.Restart)
	case step.Synced:
		m.syncing.Store(false)
		m.collect()
	case step.Stop:
		return outcome, errors.Join(m.stopDevices(), os.RemoveAll(m.dir))
	case step.Admit != nil, step.Resize != nil:
		result := m.admit(step)
		outcome.Reason, outcome.Message = result.Reason, result.Message
	case step.Remove != "":
		m.remove(m.get(step.Remove))
	case step.StartContainers != "":
		pod := m.get(step.StartContainers)
		call(m.memory.AddContainer, pod, &pod.Spec.Containers[0], pod.Name)
	case step.RunPlugin != nil:
		err = m.runPlugin(step.RunPlugin)
	default:
		call(m.devices.PluginDisconnected, string(step.StopPlugin), string(step.StopPlugin))
	}
	if failure != nil {
		return Outcome{Failure: strings.ReplaceAll(failure.Error(), m.dir, "")}, nil
	}
	m.report(&outcome)
	return outcome, err
}

// prepare keeps the checkpoints in memory where it can: the managers sync them at every change.
func (m *Managers) prepare(setup Setup) (err error) {
	root := os.Getenv(PrivateRoot)
	if setup.Devices && root == "" {
		return errors.New("the device manager would touch this host's /var/lib/kubelet")
	}
	m.setup = setup
	m.dir, err = os.MkdirTemp(root, "state")
	return errors.Join(err, SetGates(setup.Gates))
}

// start builds the managers from the checkpoints, given the containers that are running.
func (m *Managers) start(running map[types.UID][]string) error {
	info, s := &machineInfo{}, m.setup
	if err := json.Unmarshal(s.Machine, info); err != nil {
		return err
	}
	made := call(topologymanager.NewManager, info.Topology, s.TopologyPolicy, s.TopologyScope, s.TopologyOptions)
	if m.topology = first[topologymanager.Manager](made); made.err() != nil {
		return made.err()
	}
	if s.Devices {
		if err := m.startDevices(info, running); err != nil {
			return err
		}
	}
	total, perNode := s.reservations()
	made = call(cpumanager.NewManager, s.CPUPolicy, s.CPUOptions, 24*time.Hour, info, cpuset.New(s.ReservedCPUs...), total, m.dir, m.topology)
	if m.cpus = first[cpumanager.Manager](made); made.err() != nil {
		return made.err()
	}
	made = call(memorymanager.NewManager, s.MemoryPolicy, info, total, perNode, m.dir, m.topology)
	if m.memory = first[memorymanager.Manager](made); made.err() != nil {
		return made.err()
	}
	call(m.topology.AddHintProvider, m.cpus)
	call(m.topology.AddHintProvider, m.memory)
	sources := &skippedReconcile{kubeletPods: &m.kubeletPods, skipped: make(chan struct{})}
	if err := call(m.cpus.Start, m.active, sources, &m.kubeletPods, nil, containermap.NewContainerMap()).err(); err != nil {
		return err
	}
	if s.CPUPolicy == "static" {
		<-sources.skipped
	} else {
		sources.asked.Store(true) // no other policy reconciles
	}
	return call(m.memory.Start, m.active, &m.kubeletPods, &m.kubeletPods, nil, containermap.NewContainerMap()).err()
}

func (s Setup) reservations() (v1.ResourceList, []kubeletconfig.MemoryReservation) {
	total := v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(int64(max(s.ReservedCPUCount, len(s.ReservedCPUs))), resource.DecimalSI)}
	var perNode []kubeletconfig.MemoryReservation
	for id, limits := range s.ReservedMemory {
		perNode = append(perNode, kubeletconfig.MemoryReservation{NumaNode: int32(id), Limits: limits})
		for name, quantity := range limits {
			quantity.Add(total[name])
			total[name] = quantity
		}
	}
	return total, perNode
}

func (m *Managers) admit(step Step) lifecycle.PodAdmitResult {
	attrs := attributesOf(step.Resize, true)
	if step.Admit != nil {
		attrs = attributesOf(step.Admit, false)
		m.set(step.Admit.UID, step.Admit)
	}
	return first[lifecycle.PodAdmitResult](call(m.topology.Admit, attrs))
}

// remove lets the managers collect the pod. They release containers in map order, which can matter to memory, so the
// containers go one at a time.
func (m *Managers) remove(pod *v1.Pod) {
	defer m.syncing.Store(m.syncing.Swap(false))
	for rest := containers(pod); len(rest) > 0; {
		rest = rest[1:]
		m.set(pod.UID, &v1.Pod{ObjectMeta: pod.ObjectMeta, Spec: v1.PodSpec{Containers: rest}})
		call(m.memory.GetTopologyHints, &v1.Pod{}, &v1.Container{}, addOperation)
	}
	m.set(pod.UID, nil)
	m.removed = append(m.removed, pod)
	m.collect()
}

// collect releases the CPUs and devices of all pods that are gone, as the next pod's hints would.
func (m *Managers) collect() {
	call(m.cpus.GetTopologyHints, &v1.Pod{}, &v1.Container{}, addOperation)
	if m.devices != nil {
		call(m.devices.GetTopologyHints, &v1.Pod{}, &v1.Container{}, addOperation)
	}
}

// report adds what the checkpoints would tell.
func (m *Managers) report(outcome *Outcome) {
	for _, pod := range slices.Concat(m.active(), m.removed) {
		for _, c := range containers(pod) {
			if h := m.holding(pod.UID, c.Name); len(h.CPUs)+len(h.Memory)+len(h.Devices) > 0 {
				outcome.Held = append(outcome.Held, h)
			}
		}
	}
	outcome.SharedCPUs, outcome.Memory = m.cpus.State().GetDefaultCPUSet().String(), map[int]Account{}
	for id, node := range m.memory.State().GetMachineState() {
		used := map[v1.ResourceName]int64{}
		for name, table := range node.MemoryMap {
			used[name] = int64(table.Reserved)
		}
		outcome.Memory[id] = Account{Blocks: node.NumberOfAssignments, Group: ascending(node.Cells), Used: used}
	}
}

func (m *Managers) holding(pod types.UID, container string) Holding {
	uid := string(pod)
	cpus, _ := m.cpus.State().GetCPUSet(uid, container)
	h := Holding{Pod: pod, Container: container, CPUs: cpus.List(), Devices: map[v1.ResourceName][]string{}}
	if mask := first[topologymanager.TopologyHint](call(m.topology.GetAffinity, uid, container)).NUMANodeAffinity; mask != nil {
		h.NUMANodes = ascending(mask.GetBits())
	}
	for _, block := range m.memory.State().GetMemoryBlocks(uid, container) {
		h.Memory = append(h.Memory, Block{block.Type, int64(block.Size), ascending(block.NUMAAffinity)})
	}
	if m.devices != nil {
		for name, devices := range m.devices.GetDevices(uid, container) {
			h.Devices[v1.ResourceName(name)] = sets.List(sets.KeySet(devices))
		}
	}
	return h
}

func ascending(ids []int) []int { return sets.List(sets.New(ids...)) }
