package numa

import (
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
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

// deviceEntry is a device whose Nodes hold this attempt's guess if they are unknown.
type deviceEntry struct {
	Device
	free bool // healthy and not held
}

// openDeviceBooks opens a book for each of the pod's limits that the kubelet takes for a plugin's resource.
func (a *attempt) openDeviceBooks(state State, choices *choices) {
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
			for i, d := range pool.Devices {
				d.Unhealthy = d.Unhealthy || pool.Plugin != PluginRunning
				if d.NodesUnknown {
					d.Nodes = 0
				}
				book.devices[i] = deviceEntry{Device: d, free: !d.Unhealthy && !d.Busy && !held[d.ID]}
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
	for _, id := range a.own[container].Devices[book.resource] {
		book.reusable[id] = handsOn(a.req.Pod, container)
	}
}

func heldDevices(assignments []Assignment, resource v1.ResourceName) map[string]bool {
	held := map[string]bool{}
	for _, a := range assignments {
		for _, id := range a.Devices[resource] {
			held[id] = true
		}
	}
	return held
}

// guessNodes places the devices whose NUMA nodes are unknown. Devices in the same role are alike, so only their number
// on each node matters, and only up to what the pod asks for.
func (a *attempt) guessNodes(book *deviceBook) {
	const freeRole, otherRole, firstOwnRole = 0, 1, 2
	roles := make([][]*deviceEntry, firstOwnRole+len(a.own))
	for _, d := range book.where(func(d *deviceEntry) bool { return d.NodesUnknown }) {
		role := otherRole
		if d.free {
			role = freeRole
		} else if i := slices.IndexFunc(a.own, func(own Assignment) bool { return slices.Contains(own.Devices[book.resource], d.ID) }); i >= 0 {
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
	known, nodes := b.count(func(d *deviceEntry) bool { return !d.NodesUnknown }).total()
	return nodes != 0 || known == 0 && b.choices.among(2) == 0
}

// scatter chooses how many of the devices are on each node, up to enough. The rest are on one that has enough or,
// unless all are located, on no node.
func (b *deviceBook) scatter(devices []*deviceEntry, nodes NodeSet, enough int, located bool) {
	place := func(n int, on NodeSet) {
		for _, d := range devices[:n] {
			d.Nodes = on
		}
		devices = devices[n:]
	}
	if len(devices) >= enough*nodes.size() {
		b.spreads = max(b.spreads, math.Pow(float64(enough+1), float64(nodes.size()-1)))
	}
	var full NodeSet
	later := nodes.size()
	for id := range nodes.all() {
		most, least := min(enough, len(devices)), 0
		if later--; located && full == 0 && later == 0 {
			least = most
		}
		n := least + b.choices.among(most-least+1)
		if place(n, NodesOf(id)); n == enough && full == 0 {
			full = NodesOf(id)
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
	alike := map[NodeSet][]*deviceEntry{}
	for _, d := range candidates {
		alike[d.Nodes] = append(alike[d.Nodes], d)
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
func (b *deviceBook) knownNodes(ids []string) []NodeSet {
	var nodes []NodeSet
	for _, d := range b.where(func(d *deviceEntry) bool { return !d.NodesUnknown && slices.Contains(ids, d.ID) }) {
		nodes = append(nodes, d.Nodes)
	}
	slices.Sort(nodes)
	return nodes
}

// deviceCounts holds numbers of devices by the NUMA nodes that they are on.
type deviceCounts []deviceCount

type deviceCount struct {
	nodes NodeSet
	count int64
}

func (b *deviceBook) count(keep func(*deviceEntry) bool) deviceCounts {
	var counts deviceCounts
	for _, d := range b.where(keep) {
		i := slices.IndexFunc(counts, func(c deviceCount) bool { return c.nodes == d.Nodes })
		if i < 0 {
			i, counts = len(counts), append(counts, deviceCount{nodes: d.Nodes})
		}
		counts[i].count++
	}
	return counts
}

// within counts the devices that are on any of the nodes.
func (counts deviceCounts) within(nodes NodeSet) int64 {
	var sum int64
	for _, c := range counts {
		if c.nodes&nodes != 0 {
			sum += c.count
		}
	}
	return sum
}

func (counts deviceCounts) total() (count int64, nodes NodeSet) {
	for _, c := range counts {
		count, nodes = count+c.count, nodes|c.nodes
	}
	return count, nodes
}
