package oracle

import (
	"context"
	"slices"

	cadvisor "github.com/google/cadvisor/lib/model"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	ndf "k8s.io/component-helpers/nodedeclaredfeatures"
	ndffeatures "k8s.io/component-helpers/nodedeclaredfeatures/features"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

type machineInfo = cadvisor.MachineInfo

func (k *kubelet) newAllocationManager() {
	k.allocation = allocation.NewInMemoryManager(klog.Background(), k.status, podProvider{k}, readySources{}, recorder)
	k.allocation.AddPodAdmitHandlers(lifecycle.PodAdmitHandlers{
		allocation.NewPodResizesAdmitHandler(containerManager{q: &k.Question}, containerManager{q: &k.Question}, swaplessRuntime{}, k.allocation),
	})
}

func (k *kubelet) lastHandlers() lifecycle.PodAdmitHandlers {
	var known []string
	for _, feature := range ndffeatures.AllFeatures {
		if slices.Contains(k.cachedNode.Status.DeclaredFeatures, feature.Name()) {
			known = append(known, feature.Name())
		}
	}
	slices.Sort(known)
	declared := ndf.DefaultFramework.MustMapSorted(known)
	return lifecycle.PodAdmitHandlers{lifecycle.NewDeclaredFeaturesAdmitHandler(ndf.DefaultFramework, declared, utilversion.MustParse("v1.38.0"))}
}

func (k *kubelet) getNode(_ context.Context, cached bool) (*v1.Node, error) { return k.node(cached) }

func (k *kubelet) setAllocated(pod *v1.Pod) error {
	return k.allocation.SetAllocatedPod(klog.Background(), pod)
}

func (k *kubelet) retryResize(uid types.UID) {
	k.allocation.PushPendingAllocation(klog.Background(), uid)
	k.allocation.RetryPendingAllocations(ctx, allocation.TriggerReasonPodResized)
}

func attributesOf(pod *v1.Pod, resize bool) *lifecycle.PodAdmitAttributes {
	if resize {
		return &lifecycle.PodAdmitAttributes{Pod: pod, Operation: lifecycle.UpdateOperation, Update: &lifecycle.PodUpdate{Resize: true}}
	}
	return &lifecycle.PodAdmitAttributes{Pod: pod, Operation: lifecycle.AddOperation}
}

type podProvider struct{ k *kubelet }

func (p podProvider) GetActivePods() []*v1.Pod                  { return p.k.activePods() }
func (p podProvider) GetPodByUID(uid types.UID) (*v1.Pod, bool) { return p.k.podByUID(uid) }
func (podProvider) IsPodTerminatingOrTerminal(*v1.Pod) bool     { return false }
func (podProvider) SyncPodNow(context.Context, *v1.Pod)         {}

func (m containerManager) AllocationMode(name v1.ResourceName) cm.ResourceAllocationMode {
	if name == v1.ResourceCPU && m.q.CPUManagerPolicy == "static" || name == v1.ResourceMemory && m.q.MemoryManagerPolicy == "Static" {
		return cm.ResourceAllocationModeExclusive
	}
	return cm.ResourceAllocationModeShared
}
