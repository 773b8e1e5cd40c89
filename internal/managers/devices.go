package managers

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/nodestate"
)

// pluginPrefixes start the names of resources that well-known device plugins serve.
var pluginPrefixes = []string{
	"amd.com/gpu", "aws.amazon.com/neuron", "devices.kubevirt.io/", "fpga.intel.com/", "google.com/tpu",
	"gpu.intel.com/", "habana.ai/gaudi", "intel.com/sriov", "intel.com/intel_sriov", "nvidia.com/gpu", "nvidia.com/mig-",
	"openshift.io/", "qat.intel.com/", "rdma/", "sgx.intel.com/", "vpc.amazonaws.com/efa",
}

// IsWellKnownDevice reports whether a device plugin usually serves the resource.
func IsWellKnownDevice(name v1.ResourceName) bool {
	return slices.ContainsFunc(pluginPrefixes, func(prefix string) bool { return strings.HasPrefix(string(name), prefix) })
}

// CountedPool describes a resource's devices from the Node and its pods alone.
func CountedPool(state *nodestate.State, name v1.ResourceName) numa.DevicePool {
	healthy, _ := state.Allocatable(name)
	pool := numa.CountedPool(name, healthy, state.Used(name))
	if footprint.Amount(name, state.Node().Status.Capacity[name]) == 0 && healthy == 0 {
		pool.Plugin = numa.PluginRemoved
	}
	return pool
}

// RecordedPools merges the registered devices with the assigned ones. The
// checkpoint lists only healthy devices, and goes on listing them after their
// plugin has stopped: that shows only in the Node's allocatable.
func RecordedPools(state *nodestate.State) []numa.DevicePool {
	checkpoints := state.Facts().Checkpoints
	if checkpoints == nil {
		return nil
	}
	_, nodeUnknown := state.Facts().Unreadable[nodestate.SourceNode]
	pools := map[v1.ResourceName]*numa.DevicePool{}
	for name, devices := range checkpoints.Devices {
		pool := &numa.DevicePool{Resource: name, Devices: slices.Clone(devices)}
		if healthy, _ := state.Allocatable(name); healthy == 0 && !nodeUnknown {
			pool.Plugin = numa.PluginStopped
			// A stopped plugin's devices stay in the capacity. A kubelet that has restarted knows of none.
			if capacity, listed := state.Node().Status.Capacity[name]; listed && capacity.IsZero() {
				pool.Plugin = numa.PluginAwaited
			}
		}
		pools[name] = pool
	}
	for _, a := range checkpoints.Assignments {
		for name, devices := range a.Devices {
			if pools[name] == nil {
				pools[name] = &numa.DevicePool{Resource: name, Plugin: numa.PluginRemoved}
			}
			for _, device := range devices {
				noteAssigned(pools[name], device)
			}
		}
	}
	var sorted []numa.DevicePool
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		addUnlisted(pools[name], footprint.Amount(name, state.Node().Status.Capacity[name]))
		sorted = append(sorted, *pools[name])
	}
	return sorted
}

// addUnlisted adds the unhealthy devices, which show only in the Node's capacity.
// They count when the kubelet works out how many NUMA nodes a request should span.
func addUnlisted(pool *numa.DevicePool, capacity int64) {
	if pool.Plugin == numa.PluginRemoved {
		return
	}
	for _, device := range numa.CountedPool(pool.Resource, capacity-int64(len(pool.Devices)), 0).Devices {
		device.Unhealthy = true
		pool.Devices = append(pool.Devices, device)
	}
}

// noteAssigned learns a device's NUMA nodes from an assignment, even a stale one.
func noteAssigned(pool *numa.DevicePool, assigned nodestate.Device) {
	i := slices.IndexFunc(pool.Devices, func(d nodestate.Device) bool { return d.ID == assigned.ID })
	switch {
	case i < 0:
		assigned.Unhealthy = true
		pool.Devices = append(pool.Devices, assigned)
	case pool.Devices[i].UnknownNUMA:
		pool.Devices[i].NUMANodes, pool.Devices[i].UnknownNUMA = assigned.NUMANodes, assigned.UnknownNUMA
	}
}
