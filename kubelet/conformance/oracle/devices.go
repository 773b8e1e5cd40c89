package oracle

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
	"k8s.io/kubernetes/pkg/kubelet/cm/containermap"
	"k8s.io/kubernetes/pkg/kubelet/cm/devicemanager"
)

// plugin is a device plugin that the device manager calls directly, with no socket between them.
type plugin struct {
	pluginapi.DevicePluginClient
	name    string
	advises bool
}

func (p plugin) API() pluginapi.DevicePluginClient { return p }
func (p plugin) Resource() string                  { return p.name }
func (p plugin) SocketPath() string                { return p.name }

func (p plugin) GetDevicePluginOptions(context.Context, *pluginapi.Empty, ...grpc.CallOption) (*pluginapi.DevicePluginOptions, error) {
	return &pluginapi.DevicePluginOptions{GetPreferredAllocationAvailable: p.advises}, nil
}

func (p plugin) Allocate(context.Context, *pluginapi.AllocateRequest, ...grpc.CallOption) (*pluginapi.AllocateResponse, error) {
	return &pluginapi.AllocateResponse{ContainerResponses: []*pluginapi.ContainerAllocateResponse{{Envs: map[string]string{"DEVICES": p.name}}}}, nil
}

// GetPreferredAllocation advises at random, since a real plugin may advise anything.
func (p plugin) GetPreferredAllocation(_ context.Context, req *pluginapi.PreferredAllocationRequest, _ ...grpc.CallOption) (*pluginapi.PreferredAllocationResponse, error) {
	asked := req.ContainerRequests[0]
	ids := slices.Clone(asked.AvailableDeviceIDs)
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	ids = ids[:min(len(ids), int(asked.AllocationSize))]
	return &pluginapi.PreferredAllocationResponse{ContainerResponses: []*pluginapi.ContainerPreferredAllocationResponse{{DeviceIDs: ids}}}, nil
}

func (m *Managers) startDevices(info *machineInfo, running map[types.UID][]string) error {
	if m.devices != nil {
		if err := call(m.devices.Stop).err(); err != nil {
			return err
		}
	}
	made := call(devicemanager.NewManagerImpl, info.Topology, m.topology)
	if m.devices = first[*devicemanager.ManagerImpl](made); made.err() != nil {
		return made.err()
	}
	containers, ids := containermap.NewContainerMap(), sets.New[string]()
	for uid, names := range running {
		for _, name := range names {
			containers.Add(string(uid), name, string(uid)+name)
			ids.Insert(string(uid) + name)
		}
	}
	call(m.topology.AddHintProvider, m.devices)
	return call(m.devices.Start, m.active, &m.kubeletPods, containers, ids).err()
}

func (m *Managers) stopDevices() error {
	if m.devices == nil {
		return nil
	}
	return errors.Join(call(m.devices.Stop).err(), os.RemoveAll(pluginapi.DevicePluginPath))
}

func (m *Managers) runPlugin(p *Plugin) error {
	name := string(p.Resource)
	if p.Registers {
		if err := call(m.devices.PluginConnected, name, plugin{name: name, advises: p.Advises}).err(); err != nil {
			return err
		}
	}
	list := &pluginapi.ListAndWatchResponse{}
	for _, d := range p.Devices {
		device := &pluginapi.Device{ID: d.ID, Health: pluginapi.Healthy}
		if d.Unhealthy {
			device.Health = pluginapi.Unhealthy
		}
		if len(d.NUMANodes) > 0 {
			device.Topology = &pluginapi.TopologyInfo{}
			for _, id := range d.NUMANodes {
				device.Topology.Nodes = append(device.Topology.Nodes, &pluginapi.NUMANode{ID: int64(id)})
			}
		}
		list.Devices = append(list.Devices, device)
	}
	call(m.devices.PluginListAndWatchReceiver, name, list)
	return nil
}
