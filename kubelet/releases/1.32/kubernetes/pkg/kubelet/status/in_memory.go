package status

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/kubelet/status/state"
)

// NewInMemory returns the real manager without its checkpoint file, for nodefit's oracle.
func NewInMemory() Manager {
	return &manager{state: state.NewStateMemory(), podResizeStatuses: map[types.UID]v1.PodResizeStatus{}}
}
