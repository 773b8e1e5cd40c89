// Package devices joins what a kubelet says of its plugins' devices. Its
// checkpoint and its podresources API both name a device once for each NUMA node.
package devices

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// Affinities holds the NUMA nodes of each device of one resource.
type Affinities map[string][]int

// noAffinity is the NUMA node under which the kubelet files a device that has none.
const noAffinity = -1

// Add notes a device, and NUMA nodes that it is on.
func (a Affinities) Add(device string, nodes ...int) {
	a[device] = slices.DeleteFunc(append(a[device], nodes...), func(node int) bool { return node == noAffinity })
}

// List returns the devices in order of ID.
func (a Affinities) List() (devices []nodestate.Device) {
	for _, id := range slices.Sorted(maps.Keys(a)) {
		devices = append(devices, nodestate.Device{ID: id, NUMANodes: slices.Compact(slices.Sorted(slices.Values(a[id])))})
	}
	return devices
}

// ByResource returns the devices in podresources entries.
func ByResource(entries []*podresources.ContainerDevices) map[v1.ResourceName][]nodestate.Device {
	found := map[v1.ResourceName]Affinities{}
	for _, entry := range entries {
		name := v1.ResourceName(entry.GetResourceName())
		if found[name] == nil {
			found[name] = Affinities{}
		}
		for _, id := range entry.GetDeviceIds() {
			found[name].Add(id, NUMANodes(entry.GetTopology())...)
		}
	}
	pools := make(map[v1.ResourceName][]nodestate.Device, len(found))
	for name, affinities := range found {
		pools[name] = affinities.List()
	}
	return pools
}

// NUMANodes returns the IDs in a topology, which may be nil.
func NUMANodes(topology *podresources.TopologyInfo) (ids []int) {
	for _, node := range topology.GetNodes() {
		ids = append(ids, int(node.GetID()))
	}
	return ids
}
