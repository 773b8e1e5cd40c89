package oracle

import (
	"slices"
	"sync"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// kubeletPods is what the managers ask of the rest of the kubelet.
type kubeletPods struct {
	mu      sync.Mutex
	pods    []*v1.Pod
	syncing atomic.Bool
}

func (k *kubeletPods) active() []*v1.Pod {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.pods)
}

// set replaces or adds the pod with this UID, or drops it if pod is nil.
func (k *kubeletPods) set(uid types.UID, pod *v1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pods = slices.DeleteFunc(k.pods, func(p *v1.Pod) bool { return p.UID == uid })
	if pod != nil {
		k.pods = append(k.pods, pod)
	}
}

func (k *kubeletPods) AddSource(string)                            {}
func (k *kubeletPods) AllReady() bool                              { return !k.syncing.Load() }
func (k *kubeletPods) GetPodStatus(types.UID) (v1.PodStatus, bool) { return v1.PodStatus{}, false }

// skippedReconcile disarms the reconciliation that the CPU manager starts in the background, which would collect pods
// at a moment of its own and write to their container slices. It is the first to ask AllReady.
type skippedReconcile struct {
	*kubeletPods
	asked   atomic.Bool
	skipped chan struct{}
}

func (s *skippedReconcile) AllReady() bool {
	if !s.asked.Swap(true) {
		close(s.skipped)
		return false
	}
	return s.kubeletPods.AllReady()
}

func (k *kubeletPods) get(uid types.UID) *v1.Pod {
	pods := k.active()
	return pods[slices.IndexFunc(pods, func(p *v1.Pod) bool { return p.UID == uid })]
}

func containers(pod *v1.Pod) []v1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}
