package hooks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	allocation "k8s.io/kubernetes/pkg/kubelet/allocation/state"
	"k8s.io/kubernetes/pkg/kubelet/kubeletconfig"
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
// delete the file. The folder for a pod's containers is made before the first one
// starts. The pod's own folder proves nothing: a kubelet that has just started
// sets up volumes even for the pods that it refuses.
func readInheritedPods(rootDir string) (inheritedPods, error) {
	allocations, err := allocation.NewStateCheckpoint(klog.Logger{}, rootDir, allocationCheckpoint)
	if err != nil {
		return inheritedPods{}, err
	}
	uids, podsDir := sets.KeySet(allocations.GetPodResourceInfoMap()), filepath.Join(rootDir, kubeletconfig.DefaultKubeletPodsDirName)
	folders, err := os.ReadDir(podsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return inheritedPods{}, err
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(podsDir, folder.Name(), kubeletconfig.DefaultKubeletContainersDirName)); !errors.Is(err, fs.ErrNotExist) {
			uids.Insert(types.UID(folder.Name()))
		}
	}
	return inheritedPods{known: true, uids: uids}, nil
}
