package hooks

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	allocation "k8s.io/kubernetes/pkg/kubelet/allocation/state"
)

func TestInheritedPods(t *testing.T) {
	empty, used, damaged := t.TempDir(), t.TempDir(), t.TempDir()
	checkpoint, err := allocation.NewStateCheckpoint(klog.Logger{}, used, allocationCheckpoint)
	if err != nil {
		t.Fatal(err)
	}
	if err := checkpoint.SetPodResourceInfo(klog.Logger{}, "allocated", allocation.PodResourceInfo{}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(damaged, allocationCheckpoint), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}

	all := []types.UID{"allocated", "set-up", "new"}
	for name, test := range map[string]struct {
		root    string
		folders []types.UID
		listErr error
		want    []types.UID
	}{
		"first start":           {root: empty, listErr: fs.ErrNotExist},
		"either trace":          {root: used, folders: all[1:2], want: all[:2]},
		"checkpoint deleted":    {root: empty, folders: all[1:2], want: all[1:2]},
		"folders unreadable":    {root: used, listErr: fs.ErrPermission, want: all},
		"checkpoint unreadable": {root: damaged, want: all},
	} {
		inherited, err := readInheritedPods(test.root, func() ([]types.UID, error) { return test.folders, test.listErr })
		got := slices.DeleteFunc(slices.Clone(all), func(uid types.UID) bool {
			return !inherited.has(&v1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}})
		})
		if !slices.Equal(got, test.want) || (err != nil) != slices.Contains(got, "new") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
