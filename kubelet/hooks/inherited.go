package hooks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/kubelet/internal/upstream"
)

// Names under the kubelet's root folder.
const (
	allocationCheckpoint = "allocated_pods_state"
	podsFolder           = "pods"
	containersFolder     = "containers"
)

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
	uids, err := upstream.AllocatedPods(rootDir, allocationCheckpoint)
	if err != nil {
		return inheritedPods{}, err
	}
	podsDir := filepath.Join(rootDir, podsFolder)
	folders, err := os.ReadDir(podsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return inheritedPods{}, err
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(podsDir, folder.Name(), containersFolder)); !errors.Is(err, fs.ErrNotExist) {
			uids.Insert(types.UID(folder.Name()))
		}
	}
	return inheritedPods{known: true, uids: uids}, nil
}
