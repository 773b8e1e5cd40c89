package hooks

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	deviceplugin "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/pkg/kubelet"
	"k8s.io/kubernetes/pkg/kubelet/apis/config"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	"k8s.io/kubernetes/pkg/security/apparmor"

	"github.com/nodefit/nodefit/kubelet/internal/adapter"
	"github.com/nodefit/nodefit/kubelet/internal/upstream"
	"github.com/nodefit/nodefit/nodestate"
)

// deviceCheckpoint does not move with --root-dir.
var deviceCheckpoint = filepath.Join(deviceplugin.DevicePluginPath, "kubelet_internal_checkpoint")

// managers gives the recorder what it asks of the container manager.
type managers struct{ cm.ContainerManager }

func (m managers) Pinned(pod *v1.Pod, c *v1.Container) ([]int64, []*podresources.ContainerMemory) {
	return upstream.Pinned(m.ContainerManager, pod, c)
}

func (m managers) AllocatableDevices() []*podresources.ContainerDevices {
	return upstream.AllocatableDevices(m.ContainerManager)
}

// hostFacts returns the facts that hold for as long as the kubelet runs.
func hostFacts(kl *kubelet.Kubelet, cfg *config.KubeletConfiguration, node cm.NodeConfig) nodestate.Facts {
	facts := adapter.OwnFacts()
	facts.Config = configOf(cfg, node)
	facts.CgroupVersion = node.CgroupVersion
	facts.AppArmor = new(apparmor.NewValidator().ValidateHost() == nil)
	// After a reboot, the Node names the earlier kernel until its status is next written.
	if versions, err := kl.GetVersionInfo(); err == nil {
		facts.KernelVersion = versions.KernelVersion
	}
	info, err := kl.GetCachedMachineInfo()
	if err == nil {
		facts.Machine, err = machineOf(info)
	}
	if err != nil {
		facts.Unreadable = map[nodestate.Source]string{nodestate.SourceMachine: err.Error()}
	}
	return facts
}

func configOf(cfg *config.KubeletConfiguration, node cm.NodeConfig) *nodestate.Config {
	c := &nodestate.Config{
		AllowedUnsafeSysctls:  cfg.AllowedUnsafeSysctls,
		MemorySwap:            nodestate.MemorySwap{SwapBehavior: cfg.MemorySwap.SwapBehavior},
		TopologyManagerPolicy: cfg.TopologyManagerPolicy, TopologyManagerScope: cfg.TopologyManagerScope,
		TopologyManagerPolicyOptions: cfg.TopologyManagerPolicyOptions,
		CPUManagerPolicy:             cfg.CPUManagerPolicy, CPUManagerPolicyOptions: cfg.CPUManagerPolicyOptions,
		MemoryManagerPolicy: cfg.MemoryManagerPolicy,
		ReservedSystemCPUs:  cfg.ReservedSystemCPUs, KubeReserved: node.KubeReserved, SystemReserved: node.SystemReserved,
		EvictionHard: cfg.EvictionHard,
		MaxPods:      cfg.MaxPods, PodsPerCore: cfg.PodsPerCore, FailCgroupV1: new(cfg.FailCgroupV1),
	}
	for _, r := range cfg.ReservedMemory {
		c.ReservedMemory = append(c.ReservedMemory, nodestate.MemoryReservation{NUMANode: int(r.NumaNode), Limits: r.Limits})
	}
	return c
}

func machineOf(info *upstream.MachineInfo) (*nodestate.Machine, error) {
	layout, err := upstream.Topology(info)
	if err != nil {
		return nil, fmt.Errorf("discovering the CPU topology: %w", err)
	}
	machine := &nodestate.Machine{}
	for _, id := range layout.CPUDetails.CPUs().List() {
		cpu := layout.CPUDetails[id]
		machine.CPUs = append(machine.CPUs, nodestate.CPU{ID: id, Core: cpu.CoreID, Socket: cpu.SocketID, NUMANode: cpu.NUMANodeID, UncoreCache: cpu.UncoreCacheID})
	}
	for _, n := range info.Topology {
		node := nodestate.NUMANode{ID: n.Id, Memory: int64(n.Memory), HugePages: map[v1.ResourceName]int64{}}
		for _, pages := range n.HugePages {
			size := int64(pages.PageSize) << 10
			node.HugePages[corehelper.HugePageResourceName(*resource.NewQuantity(size, resource.BinarySI))] = size * int64(pages.NumPages)
		}
		for _, distance := range n.Distances {
			node.Distances = append(node.Distances, int(distance))
		}
		machine.NUMANodes = append(machine.NUMANodes, node)
	}
	slices.SortFunc(machine.NUMANodes, func(a, b nodestate.NUMANode) int { return cmp.Compare(a.ID, b.ID) })
	return machine, nil
}
