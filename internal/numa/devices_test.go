package numa

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
)

func pluginIs(plugin PluginState, running ...string) func(*State, *Request) {
	return func(s *State, req *Request) { s.Devices[0].Plugin, req.Running = plugin, running }
}

func withClaim(_ *State, req *Request) {
	req.Pod.Status.ExtendedResourceClaimStatus = &v1.PodExtendedResourceClaimStatus{
		RequestMappings: []v1.ContainerExtendedResourceRequest{{ContainerName: "app", ResourceName: string(gpu)}},
	}
}

var oneGPUShort = unexpected("requested number of devices unavailable for example.com/gpu. Requested: 2, Available: 1")

func TestDevices(t *testing.T) {
	one, noneHealthy := []string{"app gpu=1"}, unexpected("no healthy devices present; cannot allocate unhealthy devices example.com/gpu")
	runScenarios(t, []scenario{
		{name: "not a plugin's", gpus: "0", pod: "app nic=5", want: "admitted"},
		{name: "shortage", gpus: "x00", earlier: one, pod: "app gpu=2", want: oneGPUShort},
		{name: "init devices are reused", gpus: "--", pod: "init gpu=1; app gpu=2", want: "init g0; app g0,g1"},
		{name: "reused devices leave the figures", gpus: "--", pod: "init gpu=1; app gpu=3", want: oneGPUShort},
		{name: "sidecar devices are not reused", gpus: "--", pod: "sidecar gpu=1; app gpu=2", want: oneGPUShort},
		{name: "zero request", gpus: "0", pod: "app gpu=0", want: "admitted"},
		{name: "zero request, plugin stopped", gpus: "0", adjust: pluginIs(PluginStopped), pod: "app gpu=0", want: noneHealthy},
		{name: "a stopped plugin still gives hints", policies: "restricted", gpus: "0", adjust: pluginIs(PluginStopped), pod: "app gpu=1", want: misaligned},
		{name: "an awaited one does not", policies: "restricted", gpus: "0", adjust: pluginIs(PluginAwaited), pod: "app gpu=1", want: noneHealthy},
		{name: "removed and unused", gpus: "0", adjust: pluginIs(PluginRemoved), pod: "app gpu=1", want: "admitted"},
		{
			name: "removed and still held", gpus: "00", earlier: one, adjust: pluginIs(PluginRemoved), pod: "app gpu=1",
			want: unexpected("cannot allocate unregistered device example.com/gpu"),
		},
		{name: "kubelet restart", gpus: "0", earlier: one, again: true, adjust: pluginIs(PluginAwaited, "app"), pod: "app gpu=1", want: "app g0"},
		{name: "reboot", gpus: "0", earlier: one, again: true, adjust: pluginIs(PluginAwaited), pod: "app gpu=1", want: noneHealthy},
		{
			name: "own device fell ill", gpus: "00", earlier: one, again: true, pod: "app gpu=1",
			adjust: func(s *State, _ *Request) { s.Devices = gpusOn("x0") },
			want:   unexpected("previously allocated devices are no longer healthy; cannot allocate unhealthy devices example.com/gpu"),
		},
		{
			name: "changed request", gpus: "00", earlier: one, again: true, pod: "app gpu=2",
			want: unexpected(`pod "p0" container "app" changed request for resource "example.com/gpu" from 1 to 2`),
		},
		{name: "a claim serves it", gpus: "x", adjust: withClaim, pod: "app gpu=1", want: "admitted"},
		{name: "the claim is ignored", gpus: "x", behaviours: Behaviours{AllocatesDRABackedDevices: true}, adjust: withClaim, pod: "app gpu=1", want: noneHealthy},
		{name: "CPUs follow the device", policies: "single-numa-node static", gpus: "1", pod: "app cpu=2 gpu=1", want: "app cpu=8-9 g0"},
		{name: "hints name only nodes with devices", policies: "best-effort static Static", nodes: 3, gpus: "2", pod: "app cpu=9 gpu=1", want: "app cpu=2,16-23 memory=1Gi@2 g0"},
		{
			name: "hints name all nodes", policies: "best-effort static Static", behaviours: Behaviours{DeviceHintsSpanAllNodes: true},
			nodes: 3, gpus: "2", pod: "app cpu=9 gpu=1", want: "app cpu=2,8-15 memory=1Gi@0-1 g0",
		},
		{
			name: "counts alone", pod: "app gpu=2", want: oneGPUShort,
			adjust: func(s *State, _ *Request) { s.Devices = []DevicePool{CountedPool(gpu, 4, 3)} },
		},
	})
}

func uniform(_ *State, req *Request) { req.UniformPlugins = true }

func TestOpenOutcomes(t *testing.T) {
	const unknown = "UnknownDeviceNodes: the outcome depends on the NUMA nodes of the devices of example.com/gpu, which are not known"
	const pick = "DevicePick: the outcome depends on which devices the kubelet happens to pick"
	runScenarios(t, []scenario{
		{name: "no policy, no matter", gpus: "??", pod: "app gpu=2", want: "app g0,g1"},
		{name: "best effort, no matter", policies: "best-effort", nodes: 8, gpus: "????????????????", pod: "app gpu=8", want: "admitted somewhere"},
		{name: "one device is always somewhere", policies: "single-numa-node static", gpus: "??", pod: "app cpu=2 gpu=1", want: "admitted somewhere"},
		{name: "two may be apart", policies: "single-numa-node", gpus: "??", pod: "app gpu=2", want: unknown},
		{name: "the CPUs fit nowhere", policies: "single-numa-node static", gpus: "??", pod: "app cpu=9 gpu=1", want: misaligned},
		{name: "three of four leave one, somewhere", policies: "restricted static", gpus: "0011", earlier: []string{"app gpu=3"}, pod: "app cpu=2 gpu=1", want: "admitted somewhere"},
		{name: "but perhaps not beside the CPUs", policies: "restricted static", gpus: "0011", earlier: []string{"app gpu=3"}, pod: "app cpu=8 gpu=1", want: pick + ", for this pod or an earlier one"},
		{
			name: "a resize may meet what the init container left", policies: "restricted", gpus: "01",
			earlier: []string{"sidecar gpu=0; init gpu=2; app"}, again: true, adjust: asResize, pod: "sidecar gpu=0; init gpu=2; app",
			want: pick + ", or still remembers as reusable",
		},
		{name: "best effort counts CPUs", policies: "best-effort static", nodes: 8, gpus: "????????????????", pod: "app cpu=2 gpu=8", want: "admitted somewhere"},
		{
			name: "and refuses by the count", policies: "best-effort static", nodes: 8, gpus: "????????????????", earlier: []string{"app cpu=60 gpu=8"},
			pod: "app cpu=3", want: unexpected("not enough cpus available to satisfy request: requested=1, available=0"),
		},
		{name: "an earlier pod's unknown nodes", policies: "single-numa-node static", gpus: "??", earlier: []string{"app cpu=6 gpu=1"}, pod: "app cpu=8", want: unknown},
		{name: "some devices may lack a node", policies: "single-numa-node", gpus: "???", pod: "app gpu=2", want: unknown},
		{name: "but not under a uniform plugin", policies: "single-numa-node", gpus: "???", adjust: uniform, pod: "app gpu=2", want: "admitted somewhere"},
		{name: "three on two nodes", policies: "restricted", gpus: "01?", adjust: uniform, pod: "app gpu=3", want: "app g0,g1,g2"},
		{name: "a plugin with no topology", policies: "single-numa-node", gpus: "-??", adjust: uniform, pod: "app gpu=3", want: "app g0,g1,g2"},
		{
			name: "known to be admitted", policies: "single-numa-node static", gpus: "??", pod: "app cpu=8 gpu=2", want: "app cpu=8-15 g0,g1",
			adjust: func(_ *State, req *Request) { req.Admitted = true },
		},
		{name: "within one pod", policies: "restricted static", gpus: "0011", pod: "app gpu=3; web cpu=8 gpu=1", want: pick},
	})
}

func TestRefusedForAnUnknownReason(t *testing.T) {
	u := scenario{policies: "restricted", gpus: "??", pod: "app gpu=3"}.admit(t).Undetermined
	if u == nil || !u.AlwaysRefused || len(u.Refusals) != 2 {
		t.Errorf("got %+v, want two possible refusals", u)
	}
	u = scenario{policies: "restricted", gpus: "??", adjust: uniform, pod: "app gpu=3"}.admit(t).Undetermined
	if u == nil || u.Refusals[0].Reason != ReasonTopologyAffinity || u.Refusals[0].Demands[0].Free != nil {
		t.Errorf("got %+v, want first what a plugin with topology gives, with no guessed figures", u)
	}
}

func TestSeveralPluginsObject(t *testing.T) {
	r := scenario{pod: "app gpu=2 nic=1", adjust: func(s *State, _ *Request) {
		s.Devices = []DevicePool{CountedPool("example.com/nic", 0, 0), CountedPool(gpu, 1, 0)}
	}}.admit(t)
	other := []string{"Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/nic, which is unexpected"}
	if summary(r) != oneGPUShort || !slices.Equal(r.Refusal.OtherMessages, other) || len(r.Refusal.Demands) != 2 {
		t.Errorf("got %+v", r.Refusal)
	}
}
