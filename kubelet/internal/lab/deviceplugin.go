package lab

import (
	"context"
	"fmt"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	v1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// Device is one that a plugin offers.
type Device struct {
	NUMANode  int64
	Unhealthy bool
}

// StartDevicePlugin registers a plugin with the running kubelet. It, and the stop
// that it returns, wait until the Node shows the change.
func (l *Lab) StartDevicePlugin(resource v1.ResourceName, devices ...Device) (stop func()) {
	l.t.Helper()
	const endpoint = "lab.sock"
	plugin, healthy := &devicePlugin{}, int64(0)
	for i, device := range devices {
		health := pluginapi.Unhealthy
		if !device.Unhealthy {
			health, healthy = pluginapi.Healthy, healthy+1
		}
		plugin.devices = append(plugin.devices, &pluginapi.Device{
			ID: fmt.Sprint("device-", i), Health: health,
			Topology: &pluginapi.TopologyInfo{Nodes: []*pluginapi.NUMANode{{ID: device.NUMANode}}},
		})
	}

	listener, err := net.Listen("unix", pluginapi.DevicePluginPath+endpoint)
	l.must(err)
	server := grpc.NewServer()
	pluginapi.RegisterDevicePluginServer(server, plugin)
	go func() { _ = server.Serve(listener) }() // a failure shows in the registration
	l.t.Cleanup(func() {
		server.Stop()
		// A kubelet remembers the resource, and would put it back on the Node.
		l.StopKubelet()
		l.removeAll(pluginapi.DevicePluginPath + "kubelet_internal_checkpoint")
	})

	kubelet, err := grpc.NewClient("unix://"+pluginapi.KubeletSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	l.must(err)
	defer kubelet.Close()
	_, err = pluginapi.NewRegistrationClient(kubelet).Register(l.t.Context(),
		&pluginapi.RegisterRequest{Version: pluginapi.Version, Endpoint: endpoint, ResourceName: string(resource)})
	l.must(err)
	l.awaitAllocatable(resource, healthy)

	return func() {
		server.Stop()
		l.awaitAllocatable(resource, 0)
	}
}

func (l *Lab) awaitAllocatable(resource v1.ResourceName, want int64) {
	l.t.Helper()
	l.Eventually(func() error {
		if got := l.Node().Status.Allocatable[resource]; got.Value() != want {
			return fmt.Errorf("the Node has %s of %s, want %d", &got, resource, want)
		}
		return nil
	})
}

type devicePlugin struct {
	pluginapi.UnimplementedDevicePluginServer
	devices []*pluginapi.Device
}

func (*devicePlugin) GetDevicePluginOptions(context.Context, *pluginapi.Empty) (*pluginapi.DevicePluginOptions, error) {
	return &pluginapi.DevicePluginOptions{}, nil
}

func (p *devicePlugin) ListAndWatch(_ *pluginapi.Empty, stream pluginapi.DevicePlugin_ListAndWatchServer) error {
	if err := stream.Send(&pluginapi.ListAndWatchResponse{Devices: p.devices}); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}

func (*devicePlugin) Allocate(_ context.Context, request *pluginapi.AllocateRequest) (*pluginapi.AllocateResponse, error) {
	response := &pluginapi.AllocateResponse{}
	for _, container := range request.GetContainerRequests() {
		response.ContainerResponses = append(response.ContainerResponses,
			&pluginapi.ContainerAllocateResponse{Envs: map[string]string{"DEVICES": strings.Join(container.GetDevicesIds(), ",")}})
	}
	return response, nil
}
