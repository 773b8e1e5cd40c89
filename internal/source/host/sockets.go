package host

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"path"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"k8s.io/apimachinery/pkg/util/sets"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/nodefit/nodefit/internal/source/devices"
)

// The kubelet's sockets, under its root folder.
const (
	podResourcesSocket = "pod-resources/kubelet.sock"
	podsSocket         = "pods-api/pods-api.sock"
)

const socketTimeout = 2 * time.Second

// ask makes one call on one of the kubelet's sockets.
func ask[T any](ctx context.Context, h *Host, socket string, call func(context.Context, *grpc.ClientConn) (*T, error)) (*T, error) {
	name := path.Join(h.rootDir, socket)
	file, err := h.root.locate(name)
	if err != nil {
		return nil, err
	}
	if info, err := h.root.stat(name); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%s is not a socket", file)
	}
	conn, err := grpc.NewClient("passthrough:///kubelet",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxFileBytes)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", file)
		}))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	return call(ctx, conn)
}

// refreshDevices learns the devices' health and NUMA nodes from a running kubelet.
func (h *Host) refreshDevices(ctx context.Context) {
	answer, err := ask(ctx, h, podResourcesSocket, func(ctx context.Context, conn *grpc.ClientConn) (*podresources.AllocatableResourcesResponse, error) {
		return podresources.NewPodResourcesListerClient(conn).GetAllocatableResources(ctx, &podresources.AllocatableResourcesRequest{})
	})
	if err != nil {
		return // a stopped kubelet leaves its socket behind
	}
	pools := devices.ByResource(answer.GetDevices())
	for name, recorded := range h.Facts.Checkpoints.Devices {
		pool := pools[name]
		healthy := sets.New[string]()
		for _, device := range pool {
			healthy.Insert(device.ID)
		}
		for _, device := range recorded {
			if !healthy.Has(device.ID) {
				device.Unhealthy = true
				pool = append(pool, device)
			}
		}
		pools[name] = pool
	}
	h.Facts.Checkpoints.Devices = pools
	h.Used = append(h.Used, "the podresources socket")
}
