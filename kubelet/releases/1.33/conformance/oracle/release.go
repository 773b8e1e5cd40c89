package oracle

import (
	cadvisor "github.com/google/cadvisor/info/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

type machineInfo = cadvisor.MachineInfo

func (k *kubelet) getNode() (*v1.Node, error) { return k.node(true) }

func attributesOf(pod *v1.Pod, _ bool) *lifecycle.PodAdmitAttributes {
	return &lifecycle.PodAdmitAttributes{Pod: pod}
}
