package oracle

import (
	"encoding/json"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PrivateRoot names the variable that is set once /var/lib/kubelet is an empty file
// system that no other process sees. The device manager deletes the sockets there.
const PrivateRoot = "NODEFIT_TEST_PRIVATE_KUBELET_DIR"

// Step is one thing that happens to a kubelet's resource managers. One field is set.
type Step struct {
	Start *Setup `json:",omitempty"`
	// Restart names the containers that still run. The kubelet has not heard from all its pod sources until Synced.
	Restart *map[types.UID][]string `json:",omitempty"`
	Synced  bool                    `json:",omitempty"`
	Stop    bool                    `json:",omitempty"`

	Admit           *v1.Pod   `json:",omitempty"`
	Resize          *v1.Pod   `json:",omitempty"`
	Remove          types.UID `json:",omitempty"`
	StartContainers types.UID `json:",omitempty"`

	RunPlugin  *Plugin         `json:",omitempty"`
	StopPlugin v1.ResourceName `json:",omitempty"`
}

// Setup is a machine with its kubelet's configuration.
type Setup struct {
	// Machine is cAdvisor's MachineInfo, whose package differs between releases.
	Machine json.RawMessage
	Gates   map[string]bool
	Devices bool

	TopologyPolicy, TopologyScope, CPUPolicy, MemoryPolicy string
	TopologyOptions, CPUOptions                            map[string]string
	ReservedCPUs                                           []int
	ReservedCPUCount                                       int
	ReservedMemory                                         map[int]v1.ResourceList
}

// Plugin is a device plugin's list of devices. It registers first, if it has not.
type Plugin struct {
	Resource           v1.ResourceName
	Registers, Advises bool
	Devices            []Device
}

// Device is one device of a Plugin.
type Device struct {
	ID        string
	Unhealthy bool
	NUMANodes []int
}

// Outcome is the managers' answer to a Step, and what they have given out after it.
type Outcome struct {
	// Failure is why the kubelet does not start.
	Failure string `json:",omitempty"`
	// Reason and Message are set for a refusal.
	Reason, Message string `json:",omitempty"`

	Held       []Holding       `json:",omitempty"`
	SharedCPUs string          `json:",omitempty"`
	Memory     map[int]Account `json:",omitempty"`
}

// Holding is what one container has.
type Holding struct {
	Pod       types.UID
	Container string
	NUMANodes []int                        `json:",omitempty"`
	CPUs      []int                        `json:",omitempty"`
	Memory    []Block                      `json:",omitempty"`
	Devices   map[v1.ResourceName][]string `json:",omitempty"`
}

// Block is pinned memory.
type Block struct {
	Resource  v1.ResourceName
	Bytes     int64
	NUMANodes []int
}

// Account is the memory manager's record of a NUMA node.
type Account struct {
	Blocks int
	Group  []int
	Used   map[v1.ResourceName]int64
}
