package status

import "k8s.io/kubernetes/pkg/kubelet/status/state"

// NewInMemory returns the real manager without its checkpoint file, for nodefit's oracle.
func NewInMemory() Manager { return &manager{state: state.NewStateMemory()} }
