package kubelet

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	kubepod "k8s.io/kubernetes/pkg/kubelet/pod"
	"k8s.io/kubernetes/pkg/kubelet/status"
	"k8s.io/utils/clock"
)

// Probe is a Kubelet with only the parts that admit and resize pods, for nodefit's oracle.
type Probe struct {
	kl *Kubelet
	// refusal is the last that a handler gave.
	refusal *lifecycle.PodAdmitResult
}

// NewProbe returns a kubelet that has the pods, and once admitted them as allocated.
func NewProbe(node *v1.Node, pods, allocated []*v1.Pod, chain lifecycle.PodAdmitHandlers, cpuPolicy, memoryPolicy string) (*Probe, error) {
	p := &Probe{kl: &Kubelet{
		clock: clock.RealClock{}, recorder: &record.FakeRecorder{}, podWorkers: idleWorkers{},
		kubeClient: &kubernetes.Clientset{}, nodeLister: oneNode{node: node},
		podManager:       &orderedPods{Manager: kubepod.NewBasicPodManager()},
		containerManager: policies{config: probeConfig(cpuPolicy, memoryPolicy)},
	}}
	p.start()
	for _, handler := range chain {
		p.kl.admitHandlers.AddPodAdmitHandler(watched{handler, p})
	}
	for _, pod := range pods {
		p.kl.podManager.AddPod(pod)
	}
	for _, pod := range allocated {
		if resizes() {
			if err := p.setAllocated(pod); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func resizes() bool {
	return utilfeature.DefaultFeatureGate.Enabled(features.InPlacePodVerticalScaling)
}

// Add admits a pod.
func (p *Probe) Add(pod *v1.Pod) (ok bool, reason, message string) {
	p.kl.HandlePodAdditions([]*v1.Pod{pod})
	if p.refusal == nil {
		return true, "", ""
	}
	return false, p.refusal.Reason, p.refusal.Message
}

// Victims returns the pods as preemption is given them.
func (p *Probe) Victims() []*v1.Pod { return p.kl.GetActivePods() }

type watched struct {
	lifecycle.PodAdmitHandler
	probe *Probe
}

func (w watched) Admit(attrs *lifecycle.PodAdmitAttributes) lifecycle.PodAdmitResult {
	result := w.PodAdmitHandler.Admit(attrs)
	if !result.Admit {
		w.probe.refusal = &result
	}
	return result
}

// orderedPods lists pods as they came, and not in map order.
type orderedPods struct {
	kubepod.Manager
	pods []*v1.Pod
}

func (m *orderedPods) AddPod(pod *v1.Pod) { m.Manager.AddPod(pod); m.pods = append(m.pods, pod) }
func (m *orderedPods) GetPods() []*v1.Pod { return append([]*v1.Pod(nil), m.pods...) }

type idleWorkers struct{ PodWorkers }

func (idleWorkers) UpdatePod(UpdatePodOptions)               {}
func (idleWorkers) IsPodKnownTerminated(types.UID) bool      { return false }
func (idleWorkers) IsPodTerminationRequested(types.UID) bool { return false }

type oneNode struct {
	corelisters.NodeLister
	node *v1.Node
}

func (l oneNode) Get(string) (*v1.Node, error) { return l.node, nil }

type policies struct {
	cm.ContainerManager
	config cm.NodeConfig
}

func (p policies) GetNodeConfig() cm.NodeConfig { return p.config }

// unsentStatuses has no pod's status, and takes none.
type unsentStatuses struct{ status.Manager }

func (unsentStatuses) SetPodStatus(*v1.Pod, v1.PodStatus)          {}
func (unsentStatuses) GetPodStatus(types.UID) (v1.PodStatus, bool) { return v1.PodStatus{}, false }
