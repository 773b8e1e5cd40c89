package numa

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/nodestate"
)

func anyDevice(*deviceEntry) bool { return true }

// deviceLimit also reports whether the container names the resource: a limit of zero still consults the plugin.
func (a *attempt) deviceLimit(book *deviceBook, container int) (int64, bool) {
	limit, named := containerAt(a.req.Pod, container).Resources.Limits[book.resource]
	return max(limit.Value(), 0), named
}

func (a *attempt) deviceNeed(book *deviceBook, asked int64, usable func(*deviceEntry) bool) need {
	free := book.count(usable)
	total, _ := free.total()
	return need{
		resource: book.resource, asked: asked,
		capacity: book.count(anyDevice).within, free: free.within, loose: total - free.within(a.nodes),
		guessed: len(book.where(func(d *deviceEntry) bool { return d.UnknownNUMA && usable(d) })) > 0,
	}
}

func (b *deviceBook) usable(d *deviceEntry) bool { return d.free || b.reusable[d.ID] }

func (a *attempt) deviceHints(container int) ([]hints, *failure) {
	var all []hints
	for _, book := range a.plugins {
		if container != wholePod {
			if _, named := a.deviceLimit(book, container); !named {
				continue
			}
		}
		_, located := book.count(anyDevice).total()
		if located == 0 {
			continue
		}
		h, stop := a.pluginHints(book, container)
		if stop != nil {
			return nil, stop
		}
		if h.among = located & a.nodes; h.among == 0 || a.behaviours.DeviceHintsSpanAllNodes {
			h.among = a.nodes
		}
		all = append(all, h)
	}
	return all, nil
}

// pluginHints offers the sets of generateDeviceTopologyHints in 1.37.
func (a *attempt) pluginHints(book *deviceBook, container int) (hints, *failure) {
	asked := a.amount(container, func(i int) int64 {
		limit, _ := a.deviceLimit(book, i)
		return limit
	})
	if held := heldDevices(a.heldBy(container), book.resource); len(held) > 0 {
		isHeld := func(d *deviceEntry) bool { return held[d.ID] }
		n := a.deviceNeed(book, asked, isHeld)
		n.held = int64(len(held))
		if n.held == asked && len(book.where(isHeld)) < len(held) {
			return hints{}, doubt(CauseKubeletFault,
				fmt.Sprintf("the kubelet would crash on a device of %s that the pod holds and the plugin no longer lists", book.resource))
		}
		return hints{needs: []need{n}, allowed: func(nodeSet) bool { return n.held == asked }}, nil
	}
	handedOn := book.count(func(d *deviceEntry) bool { return book.reusable[d.ID] && d.nodes != 0 })
	count, tiedTo := handedOn.total()
	return hints{
		needs:    []need{a.deviceNeed(book, asked, book.usable)},
		tiedTo:   tiedTo,
		obstacle: book.outage,
		allowed:  func(nodes nodeSet) bool { return handedOn.within(nodes) == count },
	}, nil
}

func (a *attempt) allocateDevices(container int, nodes nodeSet) *failure {
	var first *failure
	var willing []*deviceBook
	for _, book := range a.plugins {
		switch stop := a.refusalOf(book, container); {
		case stop == nil:
			willing = append(willing, book)
		case first == nil:
			first = stop
		default:
			first.refusal.OtherMessages = append(first.refusal.OtherMessages, stop.refusal.Message)
			first.refusal.Demands = append(first.refusal.Demands, stop.refusal.Demands...)
		}
	}
	for _, book := range willing {
		// The kubelet goes through resources in map order, so a refused resize may keep those that came first.
		if a.needsDevices(book, container) && (first == nil || a.req.Resize && a.choices.among(2) == 0) {
			own := &a.own[container]
			asked, _ := a.deviceLimit(book, container)
			devices := map[v1.ResourceName][]nodestate.Device{}
			maps.Copy(devices, own.Devices)
			devices[book.resource] = book.take(int(asked), nodes)
			own.Devices = devices
		}
		a.noteReusableDevices(book, container)
	}
	return first
}

func (a *attempt) refusalOf(book *deviceBook, container int) *failure {
	own := a.own[container]
	asked, named := a.deviceLimit(book, container)
	if !named || !a.asksPlugin(container, book.resource) {
		return nil
	}
	cause := book.objection(own, asked, slices.Contains(a.req.Running, own.Container))
	if cause == "" {
		return nil
	}
	d := a.deviceNeed(book, asked, book.usable).demand(a.nodes)
	d.Short, d.Held = true, int64(len(own.Devices[book.resource]))
	return allocationFailed(cause, []Demand{d}).by(book.outage())
}

func (a *attempt) needsDevices(book *deviceBook, container int) bool {
	own := a.own[container]
	asked, _ := a.deviceLimit(book, container)
	return asked > 0 && a.asksPlugin(container, book.resource) && len(own.Devices[book.resource]) == 0 && !slices.Contains(a.req.Running, own.Container)
}

func (a *attempt) asksPlugin(container int, resource v1.ResourceName) bool {
	return a.behaviours.AllocatesDRABackedDevices || !servedByClaim(a.req.Pod, a.own[container].Container, resource)
}

// outage says why the plugin has nothing to give, or is empty.
func (b *deviceBook) outage() string {
	switch {
	case b.plugin == PluginAwaited:
		return fmt.Sprintf("the device plugin of %s has not registered since the kubelet started", b.resource)
	case b.plugin == PluginRemoved:
		return fmt.Sprintf("the device plugin of %s has stopped", b.resource)
	case b.plugin == PluginStopped || !slices.ContainsFunc(b.devices, func(d deviceEntry) bool { return d.healthy }):
		return fmt.Sprintf("the device plugin of %s has stopped, or has no healthy device", b.resource)
	}
	return ""
}

// objection returns the device manager's error, if it has one.
func (b *deviceBook) objection(own nodestate.Assignment, asked int64, running bool) string {
	held := heldDevices([]nodestate.Assignment{own}, b.resource)
	count := func(keep func(*deviceEntry) bool) int64 { return int64(len(b.where(keep))) }
	switch {
	case len(held) > 0 && int64(len(held)) != asked:
		return fmt.Sprintf("pod %q container %q changed request for resource %q from %d to %d", own.Pod, own.Container, b.resource, len(held), asked)
	case running:
		return ""
	case b.plugin == PluginRemoved:
		return fmt.Sprintf("cannot allocate unregistered device %s", b.resource)
	case !slices.ContainsFunc(b.devices, func(d deviceEntry) bool { return d.healthy }):
		return fmt.Sprintf("no healthy devices present; cannot allocate unhealthy devices %s", b.resource)
	case len(held) == 0:
		missing := asked - count(func(d *deviceEntry) bool { return b.reusable[d.ID] })
		if free := count(func(d *deviceEntry) bool { return d.free }); free < missing {
			return fmt.Sprintf("requested number of devices unavailable for %s. Requested: %d, Available: %d", b.resource, missing, free)
		}
	case count(func(d *deviceEntry) bool { return held[d.ID] && d.healthy }) < asked:
		return fmt.Sprintf("previously allocated devices are no longer healthy; cannot allocate unhealthy devices %s", b.resource)
	}
	return ""
}

// take prefers what init containers hand on, then devices on the given nodes, then any, like
// devicesToAllocate in 1.37. It lists them in the order of the pool.
func (b *deviceBook) take(n int, nodes nodeSet) []nodestate.Device {
	taken := map[*deviceEntry]bool{}
	for _, tier := range []func(*deviceEntry) bool{
		func(d *deviceEntry) bool { return b.reusable[d.ID] },
		func(d *deviceEntry) bool { return d.free && d.nodes&nodes != 0 },
		func(d *deviceEntry) bool { return d.free },
	} {
		if len(taken) == n {
			break
		}
		for _, d := range b.pick(b.where(tier), n-len(taken)) {
			taken[d], d.free = true, false
		}
	}
	var devices []nodestate.Device
	for _, d := range b.where(func(d *deviceEntry) bool { return taken[d] }) {
		devices = append(devices, nodestate.Device{ID: d.ID, NUMANodes: nodesOf(d.NUMANodes...).ids(), UnknownNUMA: d.UnknownNUMA})
	}
	return devices
}
