//go:build linux

package managers

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/grpc"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/nodefit/nodefit/internal/numa"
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

// runPlugin registers the pool's plugin if it is not running, and lists its devices.
func (u *upstream) runPlugin(t testing.TB, pool *numa.DevicePool, advises bool) {
	name := string(pool.Resource)
	if pool.Plugin != numa.PluginRunning {
		must(t, u.devices.PluginConnected(quietCtx, name, plugin{name: name, advises: advises}))
		pool.Plugin = numa.PluginRunning
	}
	list := &pluginapi.ListAndWatchResponse{}
	for _, d := range pool.Devices {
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
	u.devices.PluginListAndWatchReceiver(quiet, name, list)
}

func (u *upstream) stopPlugin(pool *numa.DevicePool) {
	if pool.Plugin == numa.PluginRunning {
		u.devices.PluginDisconnected(quiet, string(pool.Resource), string(pool.Resource))
		pool.Plugin = numa.PluginStopped
	}
}
