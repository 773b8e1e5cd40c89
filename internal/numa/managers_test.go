package numa

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/nodestate"
)

func TestNewRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*nodestate.Machine, *Policies){
		"NUMA node 64 is outside the kubelet's range of 0 to 63":    func(m *nodestate.Machine, _ *Policies) { m.NUMANodes[1].ID = 64 },
		"NUMA node 0 is listed twice":                               func(m *nodestate.Machine, _ *Policies) { m.NUMANodes[1].ID = 0 },
		"CPU 0 is listed twice":                                     func(m *nodestate.Machine, _ *Policies) { m.CPUs[1].ID = 0 },
		"CPU -1 has a negative ID":                                  func(m *nodestate.Machine, _ *Policies) { m.CPUs[1].ID = -1 },
		"CPU 1 is on NUMA node -1, which the machine does not have": func(m *nodestate.Machine, _ *Policies) { m.CPUs[1].NUMANode = -1 },

		`topology manager: unknown policy "strict"`:                          func(_ *nodestate.Machine, p *Policies) { p.TopologyPolicy = "strict" },
		`topology manager: unknown scope "node"`:                             func(_ *nodestate.Machine, p *Policies) { p.TopologyScope = "node" },
		`topology manager: unknown option "near"`:                            func(_ *nodestate.Machine, p *Policies) { p.TopologyOptions["near"] = "true" },
		"topology manager: policy restricted needs the machine's NUMA nodes": func(m *nodestate.Machine, _ *Policies) { *m = nodestate.Machine{} },
		`topology manager: option max-allowable-numa-nodes is "4", not a number from 8 up`: func(_ *nodestate.Machine, p *Policies) {
			p.TopologyOptions[optionMaxNodes] = "4"
		},
		"topology manager: the machine has 9 NUMA nodes and max-allowable-numa-nodes is 8": func(m *nodestate.Machine, p *Policies) {
			*m, p.TopologyOptions = machineOf(9), nil
		},
		"topology manager: option prefer-closest-numa-nodes needs the distance from NUMA node 0 to node 1": func(_ *nodestate.Machine, p *Policies) {
			p.TopologyOptions[optionClosest] = "true"
		},

		`CPU manager: unknown policy "Static"`:                            func(_ *nodestate.Machine, p *Policies) { p.CPUPolicy = "Static" },
		"CPU manager: policy static needs the machine's CPUs":             func(m *nodestate.Machine, _ *Policies) { m.CPUs = nil },
		"CPU manager: policy none takes no options":                       func(_ *nodestate.Machine, p *Policies) { *p = policiesOf(optionStrict) },
		`CPU manager: option full-pcpus-only is "yes", not true or false`: func(_ *nodestate.Machine, p *Policies) { p.CPUOptions[optionWholeCores] = "yes" },
		"CPU manager: options distribute-cpus-across-numa and prefer-align-cpus-by-uncorecache exclude each other": func(_ *nodestate.Machine, p *Policies) {
			*p = policiesOf("static " + optionSpreadNodes + " " + optionUncore)
		},
		"CPU manager: option align-by-socket excludes the topology policy single-numa-node": func(_ *nodestate.Machine, p *Policies) {
			*p = policiesOf("single-numa-node static align-by-socket")
		},
		"CPU manager: reservedSystemCPUs names CPUs 99, which are not online": func(_ *nodestate.Machine, p *Policies) { p.ReservedCPUs = cpuset.New(0, 99) },
		"CPU manager: policy static needs reservedSystemCPUs, or cpu in kubeReserved or systemReserved": func(_ *nodestate.Machine, p *Policies) {
			p.ReservedCPUs = cpuset.New()
		},
		"CPU manager: cannot reserve 17 of the machine's 16 CPUs": func(_ *nodestate.Machine, p *Policies) { p.ReservedCPUs, p.ReservedCPUCount = cpuset.New(), 17 },

		`memory manager: unknown policy "static"`:                                           func(_ *nodestate.Machine, p *Policies) { p.MemoryPolicy = "static" },
		"memory manager: policy Static needs some memory in reservedMemory":                 func(_ *nodestate.Machine, p *Policies) { p.ReservedMemory = nil },
		"memory manager: reservedMemory names NUMA node 2, which the machine does not have": func(_ *nodestate.Machine, p *Policies) { p.ReservedMemory[2] = nil },
		"memory manager: cannot reserve 9663676416 bytes of memory on NUMA node 0, which has 8589934592": func(_ *nodestate.Machine, p *Policies) {
			p.ReservedMemory[0][v1.ResourceMemory] = resource.MustParse("9Gi")
		},
	} {
		machine, policies := machineOf(2), policiesOf("restricted static Static")
		spoil(&machine, &policies)
		if _, err := New(&machine, policies, Behaviours{}); err == nil || err.Error() != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestDevicesNeedNoMachine(t *testing.T) {
	m := managersOf(t, nodestate.Machine{}, "", Behaviours{})
	state := admitAll(t, m, State{Devices: []DevicePool{CountedPool(gpu, 3, 1)}}, "app gpu=1")
	if got, want := summary(m.Admit(state, requestOf("new", "app gpu=2"))), oneGPUShort; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestInvolved(t *testing.T) {
	for _, test := range []struct {
		policies, pod string
		want          Involved
	}{
		{"", "app cpu=2", Involved{}},
		{"restricted static", "app cpu=1500m", Involved{}},
		{"static", "init cpu=1; app cpu=100m", Involved{CPU: true}},
		{"restricted Static", "app cpu=2", Involved{Memory: true, Topology: true}},
		{"", "app gpu=0", Involved{Devices: true}},
		{"", "app kubernetes.io/batch=1", Involved{}},
	} {
		policies, req := policiesOf(test.policies), requestOf("new", test.pod)
		var got Involved
		if allocations := testing.AllocsPerRun(10, func() { got = policies.Involved(Behaviours{}, req) }); allocations > 0 || got != test.want {
			t.Errorf("%q under %q: got %+v in %v allocations, want %+v in none", test.pod, test.policies, got, allocations, test.want)
		}
	}
}
