package hooks

import (
	"errors"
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
	all := []types.UID{"allocated", "started", "refused", "new"}
	for name, test := range map[string]struct {
		checkpointed bool
		files        []string
		want         []types.UID
	}{
		"first start":           {},
		"either trace":          {true, []string{"pods/started/containers/app/log", "pods/refused/volumes/token"}, all[:2]},
		"checkpoint deleted":    {false, []string{"pods/started/containers/app/log"}, all[1:2]},
		"folders unreadable":    {true, []string{"pods"}, all},
		"checkpoint unreadable": {false, []string{allocationCheckpoint}, all},
	} {
		root := t.TempDir()
		for _, file := range test.files {
			path := filepath.Join(root, file)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("{"), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		if test.checkpointed {
			checkpoint, err := allocation.NewStateCheckpoint(klog.Logger{}, root, allocationCheckpoint)
			if err != nil {
				t.Fatal(err)
			}
			if err := checkpoint.SetPodResourceInfo(klog.Logger{}, "allocated", allocation.PodResourceInfo{}); err != nil {
				t.Fatal(err)
			}
		}
		inherited, err := readInheritedPods(root)
		got := slices.DeleteFunc(slices.Clone(all), func(uid types.UID) bool {
			return !inherited.has(&v1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}})
		})
		if !slices.Equal(got, test.want) || (err != nil) != slices.Contains(got, "new") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
