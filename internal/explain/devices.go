package explain

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
)

// devicePlugin says what the input shows of the plugin behind a refusal.
func (q *inquiry) devicePlugin() {
	var devices []v1.ResourceName
	switch q.refusal.Kind {
	case KindTooFewDevices, KindUnhealthyDevices:
		devices = append(devices, q.refusal.Figures.Resource)
	case KindPluginError:
		// The message does not say which plugin failed.
		for _, name := range devicesOf(q.object) {
			devices = append(devices, name)
			q.say(Proved, "", "the pod asks for %s", name)
		}
	}
	for _, pod := range q.pluginPods(devices) {
		state, ready := healthOf(pod)
		q.pluginDown = q.pluginDown || !ready
		q.say(Likely, "", "by its name, the plugin's pod is %s, which %s", footprint.Name(pod), state)
		q.want("kubectl logs -n " + words.ShellWord(pod.Namespace) + " --all-containers -- " + words.ShellWord(pod.Name))
	}
}

// devicesOf returns the extended resources of a pod, which may be nil.
func devicesOf(pod *v1.Pod) (names []v1.ResourceName) {
	if pod == nil {
		return nil
	}
	for c := range footprint.Containers(&pod.Spec) {
		for name := range c.Resources.Limits {
			if footprint.IsExtended(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pluginPods returns the node's DaemonSet pods that are named for a device's vendor and a plugin.
func (q *inquiry) pluginPods(devices []v1.ResourceName) (plugins []*v1.Pod) {
	for _, pod := range q.history.podsOn[q.node] {
		ofVendor := func(device v1.ResourceName) bool { return strings.Contains(pod.Name, vendorOf(device)) }
		if kindOf(controllerOf(pod)) == "DaemonSet" && strings.Contains(pod.Name, "plugin") && slices.ContainsFunc(devices, ofVendor) {
			plugins = append(plugins, pod)
		}
	}
	return plugins[:min(len(plugins), listed)]
}

// vendorOf returns "intel" for gpu.intel.com/i915.
func vendorOf(device v1.ResourceName) string {
	domain, _, _ := strings.Cut(string(device), "/")
	parts := strings.Split(domain, ".")
	return parts[max(len(parts)-2, 0)]
}

func healthOf(pod *v1.Pod) (state string, ready bool) {
	state, ready = "is "+string(pod.Status.Phase), pod.Status.Phase == v1.PodRunning
	restarts := 0
	for _, c := range pod.Status.ContainerStatuses {
		if restarts += int(c.RestartCount); c.State.Waiting != nil {
			state, ready = "is waiting with "+c.State.Waiting.Reason, false
		} else if ready && !c.Ready {
			state, ready = "is not ready", false
		}
	}
	if restarts > 0 {
		state += ", after " + words.Count(restarts, "restart")
	}
	return state, ready
}
