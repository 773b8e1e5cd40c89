package hooks

import (
	"errors"
	"io/fs"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	allocation "k8s.io/kubernetes/pkg/kubelet/allocation/state"
)

const allocationCheckpoint = "allocated_pods_state"

// inheritedPods are those that the node admitted before this kubelet started. A
// running kubelet judges no pod's arrival twice, so they are read once. The zero
// value holds every pod: a wrong yes spares a pod, and a wrong no kills it.
type inheritedPods struct {
	known bool
	uids  sets.Set[types.UID]
}

func (p inheritedPods) has(pod *v1.Pod) bool { return !p.known || p.uids.Has(pod.UID) }

// readInheritedPods goes by two traces, since either can be missing. The allocation
// is checkpointed at admission, but the kubelet carries on if that fails, and people
// delete the file. A pod's folder comes later, though before any container.
func readInheritedPods(rootDir string, listFolders func() ([]types.UID, error)) (inheritedPods, error) {
	withFolder, err := listFolders()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return inheritedPods{}, err
	}
	allocations, err := allocation.NewStateCheckpoint(klog.Logger{}, rootDir, allocationCheckpoint)
	if err != nil {
		return inheritedPods{}, err
	}
	return inheritedPods{known: true, uids: sets.KeySet(allocations.GetPodResourceInfoMap()).Insert(withFolder...)}, nil
}
