package e2e

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

const accelerator = "example.com/accelerator"

// accelerators are 3 healthy devices and a broken one on NUMA node 0, and 2 on node 1.
var accelerators = []lab.Device{{}, {}, {}, {Unhealthy: true}, {NUMANode: 1}, {NUMANode: 1}}

// initContainer adds an init container, which is a sidecar if it has a restart policy.
func initContainer(policy *v1.ContainerRestartPolicy, request string) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		c := lab.Pod("", request).Spec.Containers[0]
		c.Name, c.RestartPolicy = "first", policy
		pod.Spec.InitContainers = []v1.Container{c}
	}
}

func wantAdmitted(t *testing.T, pod *v1.Pod) {
	t.Helper()
	if s := pod.Status; s.Phase == v1.PodFailed {
		t.Errorf("pod %s has failed, %s: %s", pod.Name, s.Reason, s.Message)
	}
}

func TestDevices(t *testing.T) {
	l := lab.Begin(t, stock)
	stopPlugin := l.StartDevicePlugin(accelerator, accelerators...)
	wantRefused := func(pod *v1.Pod, cause string) {
		t.Helper()
		wantRejected(t, l.Submit(pod), "UnexpectedAdmissionError", "Allocate failed due to "+cause+", which is unexpected")
	}
	const short = "requested number of devices unavailable for " + accelerator

	wantAdmitted(t, l.Submit(lab.Pod("fits", accelerator+"=2")))
	wantRefused(lab.Pod("shortage", accelerator+"=4"), short+". Requested: 4, Available: 3")
	wantRefused(with(lab.Pod("sidecar", accelerator+"=2"), initContainer(new(v1.ContainerRestartPolicyAlways), accelerator+"=2")), short+". Requested: 2, Available: 1")
	wantAdmitted(t, l.Submit(with(lab.Pod("reuses", accelerator+"=2"), initContainer(nil, accelerator+"=3"))))
	wantRefused(lab.Pod("full", accelerator+"=1"), short+". Requested: 1, Available: 0")
	wantAdmitted(t, l.Submit(lab.Pod("zero", accelerator+"=0")))

	l.Delete("fits")
	stopPlugin()
	const noneHealthy = "no healthy devices present; cannot allocate unhealthy devices " + accelerator
	wantRefused(lab.Pod("stopped", accelerator+"=1"), noneHealthy)
	// The kubelet looks at the devices' health before it looks at the amount.
	wantRefused(lab.Pod("zero-stopped", accelerator+"=0"), noneHealthy)
}

func TestDevicesAlignWithCPUs(t *testing.T) {
	// NUMA node 0 has 6 CPUs to give, and node 1 has 8.
	l := lab.Begin(t, lab.Kubelet{Flags: stock.Flags, Config: `cpuManagerPolicy: static
reservedSystemCPUs: "0,8"
topologyManagerPolicy: single-numa-node`})
	l.StartDevicePlugin(accelerator, accelerators...)
	pinned := func(name, cpus, devices string) *v1.Pod {
		return with(lab.Pod(name, "cpu="+cpus, "memory=64Mi", accelerator+"="+devices), guaranteed)
	}
	wantMisaligned := func(pod *v1.Pod) {
		t.Helper()
		wantRejected(t, l.Submit(pod), "TopologyAffinityError", "Resources cannot be allocated with Topology locality")
	}

	wantMisaligned(pinned("apart", "7", "3"))
	wantMisaligned(lab.Pod("counts-on-unhealthy", accelerator+"=4"))
	wantAdmitted(t, l.Submit(pinned("on-node-1", "7", "1")))
	wantAdmitted(t, l.Submit(pinned("on-node-0", "2", "3")))
	// Node 0 has 4 CPUs left and no device, and node 1 has one of each.
	wantMisaligned(pinned("leftovers", "2", "1"))
	wantAdmitted(t, l.Submit(pinned("last", "1", "1")))
}
