package kubelet

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	kubecontainer "k8s.io/kubernetes/pkg/kubelet/container"
	"k8s.io/kubernetes/pkg/kubelet/kuberuntime"
	"k8s.io/kubernetes/pkg/kubelet/status"
)

func probeConfig(cpuPolicy, memoryPolicy string) cm.NodeConfig {
	return cm.NodeConfig{CPUManagerPolicy: cpuPolicy, ExperimentalMemoryManagerPolicy: memoryPolicy}
}

func (p *Probe) start() {
	p.kl.statusManager, p.kl.backOff = unsentStatuses{status.NewInMemory()}, flowcontrol.NewBackOff(0, 0)
}

func (p *Probe) setAllocated(pod *v1.Pod) error { return p.kl.statusManager.SetPodAllocation(pod) }

// Resize does SyncPod's part. The status is empty if the kubelet sees nothing to judge.
func (p *Probe) Resize(pod *v1.Pod) (v1.PodResizeStatus, string, error) {
	if _, differs := p.kl.statusManager.UpdatePodFromAllocation(pod); !kuberuntime.IsInPlacePodVerticalScalingAllowed(pod) || !differs {
		return "", "", nil
	}
	events := record.NewFakeRecorder(1)
	p.kl.recorder = events
	_, err := p.kl.handlePodResourcesResize(pod, &kubecontainer.PodStatus{})
	if len(events.Events) == 0 {
		return v1.PodResizeStatusInProgress, "", err
	}
	// The message is only in the Event, after its type and reason.
	return p.kl.statusManager.GetPodResizeStatus(pod.UID), strings.SplitN(<-events.Events, " ", 3)[2], err
}
