package host

import (
	"context"
	"fmt"
	"hash/fnv"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	podsapi "k8s.io/kubelet/pkg/apis/pods/v1alpha1"

	"github.com/nodefit/nodefit/nodestate"
)

const (
	kubeletDir = "var/lib/kubelet/"
	// A 1.37 kubelet wrote this one.
	recordedCPUs = `{"policyName":"none","defaultCpuSet":"","checksum":1353318690,"data":"{\"policyName\":\"none\",\"defaultCpuSet\":\"\"}","dataChecksum":3028111495}`
)

func wrapped(checksumField, data string) string {
	hash := fnv.New32a()
	hash.Write([]byte("(string)" + data))
	return fmt.Sprintf(`{"data":%q,%q:%d}`, data, checksumField, hash.Sum32())
}

func checkpointed() contents {
	return contents{
		kubeletDir + "cpu_manager_state":    `{"policyName":"static","defaultCpuSet":"0","entries":{"u":{"c":"1-2"}},"checksum":1}`,
		kubeletDir + "memory_manager_state": `{"policyName":"Static","entries":{"u":{"c":[{"numaAffinity":[1],"type":"memory","size":9}]}}}`,
		kubeletDir + "allocated_pods_state": wrapped("checksum", `{"entries":{"u":{"ContainerResources":{"c":{"requests":{"cpu":"2"}}}}}}`),
		kubeletDir + "device-plugins/kubelet_internal_checkpoint": `{"Data":{"PodDeviceEntries":[{"PodUID":"u","ContainerName":"c","ResourceName":"a/gpu",` +
			`"DeviceIDs":{"-1":["x"],"0":["y"],"1":["y"]}}],"RegisteredDevices":{"a/gpu":["x","y"]}}}`,
		"var/log/pods/ns_web_u/c/0.log": "",
	}
}

func TestCheckpointFormats(t *testing.T) {
	old, enveloped := checkpointed(), checkpointed()
	for _, name := range []string{"cpu_manager_state", "memory_manager_state"} {
		enveloped[kubeletDir+name] = wrapped("dataChecksum", old[kubeletDir+name])
	}
	for _, c := range []contents{old, enveloped} {
		equal(t, []nodestate.Assignment{{
			Pod: "u", Container: "c", CPUs: []int{1, 2},
			Memory:  []nodestate.MemoryBlock{{Resource: "memory", Bytes: 9, NUMANodes: []int{1}}},
			Devices: map[v1.ResourceName][]nodestate.Device{"a/gpu": {{ID: "x"}, {ID: "y", NUMANodes: []int{0, 1}}}},
		}}, readRoot(t, c.write(t)).Facts.Checkpoints.Assignments)
	}
}

func TestAllocationsOfEachRelease(t *testing.T) {
	for release, files := range map[string]contents{
		"1.31": {kubeletDir + "pod_status_manager_state": `{"allocationEntries":{"u":{"c":{"cpu":"2"}}},"checksum":1}`},
		"1.32": {kubeletDir + "pod_status_manager_state": wrapped("checksum", `{"allocationEntries":{"u":{"c":{"requests":{"cpu":"2"}}}}}`)},
		"1.33 after 1.31": {
			kubeletDir + "pod_status_manager_state": `{"allocationEntries":{"u":{"c":{"cpu":"9"}}},"checksum":1}`,
			kubeletDir + "allocated_pods_state":     checkpointed()[kubeletDir+"allocated_pods_state"],
		},
	} {
		requests := readRoot(t, files.write(t)).Facts.Checkpoints.Allocations["u"].Containers["c"].Requests
		if requests.Cpu().Value() != 2 {
			t.Errorf("%s: the container has %v", release, requests)
		}
	}
}

func TestDamagedCheckpointsAreNamed(t *testing.T) {
	must(t, new(records).addCPUs([]byte(recordedCPUs)))
	for _, file := range checkpointFiles {
		for _, text := range []string{"", "{}", recordedCPUs[:40], strings.ReplaceAll(recordedCPUs, "none", "static")} {
			name := kubeletDir + strings.TrimPrefix(file.name, defaultRootDir)
			if cause := readRoot(t, contents{name: text}.write(t)).Facts.Unreadable[file.source]; !strings.Contains(cause, filepath.Base(name)) {
				t.Errorf("%s holding %q: cause %q", name, text, cause)
			}
		}
	}
}

func FuzzCheckpoints(f *testing.F) {
	for _, text := range checkpointed() {
		f.Add(text)
	}
	f.Add(`{"entries":{"u":{"ContainerResources":{"c":{"requests":{"cpu":"2"}}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range checkpointFiles {
			for _, data := range []string{text, wrapped("checksum", text)} {
				var r records
				if file.parse(&r, []byte(data)) != nil {
					equal(t, &nodestate.Checkpoints{}, r.checkpoints())
				}
			}
		}
	})
}

type fakeKubelet struct {
	podresources.UnimplementedPodResourcesListerServer
	podsapi.UnimplementedPodsServer
}

func (fakeKubelet) GetAllocatableResources(context.Context, *podresources.AllocatableResourcesRequest) (*podresources.AllocatableResourcesResponse, error) {
	return &podresources.AllocatableResourcesResponse{Devices: []*podresources.ContainerDevices{
		{ResourceName: "a/gpu", DeviceIds: []string{"y"}, Topology: &podresources.TopologyInfo{Nodes: []*podresources.NUMANode{{ID: 1}}}},
	}}, nil
}

func (fakeKubelet) List(context.Context, *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
	return &podresources.ListPodResourcesResponse{PodResources: []*podresources.PodResources{
		{Namespace: "ns", Name: "web", Containers: []*podresources.ContainerResources{{Name: "c"}}},
	}}, nil
}

func (fakeKubelet) ListPods(context.Context, *podsapi.ListPodsRequest) (*podsapi.ListPodsResponse, error) {
	data, err := (&v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "served"}}).Marshal()
	return &podsapi.ListPodsResponse{Pods: [][]byte{data}}, err
}

func serve(t *testing.T, root, socket string) {
	t.Helper()
	file := filepath.Join(root, kubeletDir, socket)
	must(t, os.MkdirAll(filepath.Dir(file), 0o750))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", file)
	must(t, err)
	server := grpc.NewServer()
	podresources.RegisterPodResourcesListerServer(server, fakeKubelet{})
	podsapi.RegisterPodsServer(server, fakeKubelet{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

func TestSockets(t *testing.T) {
	root := checkpointed().write(t)
	piecedTogether := func(wantSource string) {
		pods, source, complete := readRoot(t, root).LocalPods(t.Context())
		if complete || !strings.HasPrefix(source, wantSource) || len(pods) != 1 || pods[0].Spec.Containers[0].Resources.Requests.Cpu().Value() != 2 {
			t.Errorf("got %v from %s, complete %t", pods, source, complete)
		}
	}
	piecedTogether("the allocation checkpoint")
	serve(t, root, podResourcesSocket)
	piecedTogether("the podresources socket")
	h := readRoot(t, root)
	equal(t, []nodestate.Device{{ID: "y", NUMANodes: []int{1}}, {ID: "x", Unhealthy: true, UnknownNUMA: true}}, h.Facts.Checkpoints.Devices["a/gpu"])
	serve(t, root, podsSocket)
	if pods, _, complete := h.LocalPods(t.Context()); !complete || len(pods) != 1 || pods[0].Name != "served" {
		t.Errorf("got %v, complete %t", pods, complete)
	}
}
