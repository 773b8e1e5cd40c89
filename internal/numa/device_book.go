package numa

import (
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

// deviceBook is the device manager's state for one resource during an attempt.
type deviceBook struct {
	resource v1.ResourceName
	plugin   PluginState
	devices  []deviceEntry
	choices  *choices // nil if it cannot matter which devices are taken
	guessed  bool
	// spreads is a lower bound on the number of ways to guess.
	spreads float64
	// reusable are the IDs that this pod's init containers alone hold.
	reusable map[string]bool
}

// deviceEntry is a pool's device during an attempt.
type deviceEntry struct {
	*nodestate.Device
	nodes nodeSet // this attempt's guess, if they are unknown
	// healthy also takes a running plugin, and free that nobody holds it.
	healthy, free bool
}

// locatedOn is empty for a device whose NUMA nodes are unknown.
func locatedOn(d *nodestate.Device) nodeSet {
	if d.UnknownNUMA {
		return 0
	}
	return nodesOf(d.NUMANodes...)
}

func includes(devices []nodestate.Device, id string) bool {
	return slices.ContainsFunc(devices, func(d nodestate.Device) bool { return d.ID == id })
}

// openDeviceBooks opens a book for each of the pod's limits that the kubelet takes for a plugin's resource.
func (a *attempt) openDeviceBooks(state State, choices *choices) {
	a.choices = choices
	named := map[v1.ResourceName]bool{}
	for i := range a.own {
		for name := range containerAt(a.req.Pod, i).Resources.Limits {
			if isExtended(name) {
				named[name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		pool, held := state.pool(name), heldDevices(a.before.assignments, name)
		if pool.Plugin == PluginRemoved && len(held) == 0 {
			continue
		}
		book := &deviceBook{resource: name, plugin: pool.Plugin, reusable: map[string]bool{}}
		if pool.Plugin != PluginAwaited {
			book.devices = make([]deviceEntry, len(pool.Devices))
			for i := range pool.Devices {
				d := &pool.Devices[i]
				healthy := !d.Unhealthy && pool.Plugin == PluginRunning
				book.devices[i] = deviceEntry{Device: d, nodes: locatedOn(d), healthy: healthy, free: healthy && int64(i) >= pool.Busy && !held[d.ID]}
			}
		}
		if a.policies.aligns() {
			book.choices = choices
			a.guessNodes(book)
		}
		a.plugins = append(a.plugins, book)
	}
	// The kubelet remembers what the pod's init containers handed on until it allocates for another pod, and no file
	// tells whether it has.
	if a.req.Resize && a.policies.aligns() && len(a.req.Pod.Spec.InitContainers) > 0 && choices.among(2) == 1 {
		for _, book := range a.plugins {
			for i := range a.own {
				a.noteReusableDevices(book, i)
			}
		}
	}
}

func (a *attempt) noteReusableDevices(book *deviceBook, container int) {
	for _, d := range a.own[container].Devices[book.resource] {
		book.reusable[d.ID] = handsOn(a.req.Pod, container)
	}
}

func heldDevices(assignments []nodestate.Assignment, resource v1.ResourceName) map[string]bool {
	held := map[string]bool{}
	for _, a := range assignments {
		for _, d := range a.Devices[resource] {
			held[d.ID] = true
		}
	}
	return held
}

// guessNodes places the devices whose NUMA nodes are unknown. Devices in the same role are alike, so only their number
// on each node matters, and only up to what the pod asks for.
func (a *attempt) guessNodes(book *deviceBook) {
	const freeRole, otherRole, firstOwnRole = 0, 1, 2
	roles := make([][]*deviceEntry, firstOwnRole+len(a.own))
	for _, d := range book.where(func(d *deviceEntry) bool { return d.UnknownNUMA }) {
		role := otherRole
		if d.free {
			role = freeRole
		} else if i := slices.IndexFunc(a.own, func(own nodestate.Assignment) bool { return includes(own.Devices[book.resource], d.ID) }); i >= 0 {
			role = firstOwnRole + i
		}
		roles[role], book.guessed = append(roles[role], d), true
	}
	enough := 0
	for i := range a.own {
		asked, _ := a.deviceLimit(book, i)
		enough += int(min(asked, int64(len(book.devices))))
	}
	if a.req.UniformPlugins && book.guessed && !book.reportsNodes() {
		return
	}
	for _, alike := range roles {
		book.scatter(alike, a.nodes, max(enough, 1), a.req.UniformPlugins)
	}
}

// reportsNodes takes the plugin's known devices as a sample. Without any it is a choice.
func (b *deviceBook) reportsNodes() bool {
	known, nodes := b.count(func(d *deviceEntry) bool { return !d.UnknownNUMA }).total()
	return nodes != 0 || known == 0 && b.choices.among(2) == 0
}

// scatter chooses how many of the devices are on each node, up to enough. The rest are on one that has enough or,
// unless all are located, on no node.
func (b *deviceBook) scatter(devices []*deviceEntry, nodes nodeSet, enough int, located bool) {
	place := func(n int, on nodeSet) {
		for _, d := range devices[:n] {
			d.nodes = on
		}
		devices = devices[n:]
	}
	if len(devices) >= enough*nodes.size() {
		b.spreads = max(b.spreads, math.Pow(float64(enough+1), float64(nodes.size()-1)))
	}
	var full nodeSet
	later := nodes.size()
	for id := range nodes.all() {
		most, least := min(enough, len(devices)), 0
		if later--; located && full == 0 && later == 0 {
			least = most
		}
		n := least + b.choices.among(most-least+1)
		if place(n, nodesOf(id)); n == enough && full == 0 {
			full = nodesOf(id)
		}
	}
	if len(devices) > 0 && full != 0 && (located || b.choices.among(2) == 1) {
		place(len(devices), full)
	}
}

func (b *deviceBook) where(keep func(*deviceEntry) bool) []*deviceEntry {
	var kept []*deviceEntry
	for i := range b.devices {
		if keep(&b.devices[i]) {
			kept = append(kept, &b.devices[i])
		}
	}
	return kept
}

// pick takes up to n of the candidates. The kubelet takes them in map order or as the plugin advises, so any could be
// taken; but those on the same NUMA nodes are alike.
func (b *deviceBook) pick(candidates []*deviceEntry, n int) []*deviceEntry {
	if n >= len(candidates) || n == 0 || b.choices == nil {
		return candidates[:min(n, len(candidates))]
	}
	alike := map[nodeSet][]*deviceEntry{}
	for _, d := range candidates {
		alike[d.nodes] = append(alike[d.nodes], d)
	}
	var picked []*deviceEntry
	later := len(candidates)
	for _, nodes := range slices.Sorted(maps.Keys(alike)) {
		later -= len(alike[nodes])
		most, least := min(n-len(picked), len(alike[nodes])), max(n-len(picked)-later, 0)
		picked = append(picked, alike[nodes][:most-b.choices.among(most-least+1)]...)
	}
	return picked
}

// knownNodes lists where the devices are, in order, leaving out guesses.
func knownNodes(devices []nodestate.Device) []nodeSet {
	var nodes []nodeSet
	for i := range devices {
		if !devices[i].UnknownNUMA {
			nodes = append(nodes, locatedOn(&devices[i]))
		}
	}
	slices.Sort(nodes)
	return nodes
}

// deviceCounts holds numbers of devices by the NUMA nodes that they are on.
type deviceCounts []deviceCount

type deviceCount struct {
	nodes nodeSet
	count int64
}

func (b *deviceBook) count(keep func(*deviceEntry) bool) deviceCounts {
	var counts deviceCounts
	for _, d := range b.where(keep) {
		i := slices.IndexFunc(counts, func(c deviceCount) bool { return c.nodes == d.nodes })
		if i < 0 {
			i, counts = len(counts), append(counts, deviceCount{nodes: d.nodes})
		}
		counts[i].count++
	}
	return counts
}

// within counts the devices that are on any of the nodes.
func (counts deviceCounts) within(nodes nodeSet) int64 {
	var sum int64
	for _, c := range counts {
		if c.nodes&nodes != 0 {
			sum += c.count
		}
	}
	return sum
}

func (counts deviceCounts) total() (count int64, nodes nodeSet) {
	for _, c := range counts {
		count, nodes = count+c.count, nodes|c.nodes
	}
	return count, nodes
}
