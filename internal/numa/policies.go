package numa

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"
)

const (
	topologyNone       = "none"
	topologyBestEffort = "best-effort"
	topologyRestricted = "restricted"
	topologySingleNode = "single-numa-node"
	scopeContainer     = "container"
	scopePod           = "pod"
	cpuNone            = "none"
	cpuStatic          = "static"
	memoryNone         = "None"
	memoryStatic       = "Static"
)

// Policies are the managers' settings, spelled as in a KubeletConfiguration. The zero value is the kubelet's default.
type Policies struct {
	TopologyPolicy  string
	TopologyScope   string
	TopologyOptions map[string]string

	CPUPolicy    string
	CPUOptions   map[string]string
	ReservedCPUs cpuset.CPUSet // reservedSystemCPUs
	// ReservedCPUCount is the cpu of kubeReserved and systemReserved together, rounded up. It counts only when
	// ReservedCPUs is empty.
	ReservedCPUCount int

	MemoryPolicy   string
	ReservedMemory map[int]v1.ResourceList // by NUMA node
}

// Behaviours are the ways in which kubelets differ. The zero value is 1.37 with its default gates.
// Package release says which kubelets have each.
type Behaviours struct {
	// RequestsFromStatus takes the CPU and memory requests of an app container that has a status from its
	// allocatedResources, and SidecarsFromStatus those of a sidecar.
	RequestsFromStatus, SidecarsFromStatus bool
	// PinsPodLevelPods treats a pod with pod-level resources like any other, where the CPU and memory managers would
	// skip it.
	PinsPodLevelPods bool
	// PodLevelResourceManagers is the gate of that name. It is not modelled.
	PodLevelResourceManagers bool
	// NamesShortages refuses with OutOfcpu or OutOfmemory, and not with an unexpected error.
	NamesShortages bool
	// ResizeAllocates treats a resize like a new admission.
	ResizeAllocates bool
	// ResizesExclusiveCPUs gives a container more or fewer CPUs as it runs. It is not modelled.
	ResizesExclusiveCPUs bool

	// AllocatesDRABackedDevices asks the device plugin even for a request that a DRA claim serves.
	AllocatesDRABackedDevices bool
	// DeviceHintsSpanAllNodes lets a device's hints name NUMA nodes that have no such device.
	DeviceHintsSpanAllNodes bool

	// SMTCheckBeforeReuse applies full-pcpus-only to a container that has its CPUs already.
	SMTCheckBeforeReuse bool
	// SMTErrorHidesShortage blames the size of the request when no whole core is free.
	SMTErrorHidesShortage bool
	// CacheCoresRoundDown takes no part of a core to stay within one cache.
	CacheCoresRoundDown bool
	// PacksByRealSizes knows the size of each socket and core, and takes all whole caches before part of one.
	PacksByRealSizes bool
	// SpreadKeepsShare makes distribute-cpus-across-numa insist on an even share from a NUMA node that cannot give it,
	// rather than lower the share.
	SpreadKeepsShare bool
	// SpreadKeepsItsPlan makes it take from the NUMA nodes that it chose, no fewer than the hint has, and never loop.
	SpreadKeepsItsPlan bool

	// NoMemoryManager is the gate MemoryManager turned off.
	NoMemoryManager bool
	// MemoryIgnoresGroups follows a hint across NUMA nodes that belong to other groups.
	MemoryIgnoresGroups bool
	// MemoryReuseBeforeReading lets a container keep its memory even if its request cannot be read.
	MemoryReuseBeforeReading bool
	// MemoryHintsByContainer counts, in pod scope, what only init containers ask for, and compares the memory that a
	// container holds with its own request.
	MemoryHintsByContainer bool
}

// Involved says which managers act on a pod.
type Involved struct {
	CPU, Memory bool
	// Devices means that a container has a limit on an extended resource, which a device plugin may serve.
	Devices bool
	// Topology means that the topology manager aligns whichever of the others act.
	Topology bool
}

// Any reports whether the managers could refuse the pod or give it anything.
func (i Involved) Any() bool { return i.CPU || i.Memory || i.Devices }

// NeedsMachine reports whether the answer depends on the hardware. If not, [New] with no machine and no policies gives
// the same answer.
func (i Involved) NeedsMachine() bool { return i.CPU || i.Memory || i.Topology }

// Involved tells which managers act on the pod. It allocates no memory.
func (p *Policies) Involved(b Behaviours, req Request) Involved {
	var in Involved
	podLevel := hasPodLevelResources(req.Pod)
	pinned := req.QOS == v1.PodQOSGuaranteed && (!podLevel || b.PinsPodLevelPods || b.PodLevelResourceManagers)
	allocates := !req.Resize || b.ResizeAllocates
	in.Memory = pinned && allocates && p.MemoryPolicy == memoryStatic && !b.NoMemoryManager
	pinsCPUs := pinned && (allocates || b.ResizesExclusiveCPUs) && p.CPUPolicy == cpuStatic
	// A resize to a fraction of a CPU concerns the manager too.
	in.CPU = pinsCPUs && (podLevel && b.PodLevelResourceManagers || !allocates)
	for i := range containerCount(req.Pod) {
		c := containerAt(req.Pod, i)
		in.CPU = in.CPU || pinsCPUs && wholeCPUs(b.requests(req.Pod, c)) > 0
		for name := range c.Resources.Limits {
			in.Devices = in.Devices || isExtended(name)
		}
	}
	in.Topology = p.aligns() && in.Any()
	return in
}

func (p *Policies) aligns() bool { return p.TopologyPolicy != "" && p.TopologyPolicy != topologyNone }
