package host

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
)

// cutOffKubelet has started without its API server.
type cutOffKubelet struct {
	podresources.UnimplementedPodResourcesListerServer
	staticPods []*podresources.PodResources
}

func (k cutOffKubelet) List(context.Context, *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
	return &podresources.ListPodResourcesResponse{PodResources: k.staticPods}, nil
}

func TestKubeletCutOff(t *testing.T) {
	for name, staticPods := range map[string][]*podresources.PodResources{
		"no static pod":      nil,
		"a static pod":       {{Namespace: "ns", Name: "etcd-node-a"}},
		"one that never ran": {{Namespace: "ns", Name: "new-node-a"}},
	} {
		files := checkpointed()
		files["etc/hostname"] = "node-a"
		files["var/log/pods/ns_etcd-node-a_0123456789abcdef0123456789abcdef/c/0.log"] = ""
		root := files.write(t)
		socket := filepath.Join(root, kubeletDir, podResourcesSocket)
		must(t, os.MkdirAll(filepath.Dir(socket), 0o750))
		listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
		must(t, err)
		server := grpc.NewServer()
		podresources.RegisterPodResourcesListerServer(server, cutOffKubelet{staticPods: staticPods})
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)

		if pods, source, complete := readRoot(t, root).LocalPods(t.Context()); complete || len(pods) != 1 || pods[0].Name != "web" {
			t.Errorf("with %s, got %v from %s, complete %t", name, pods, source, complete)
		}
	}
}
