package oracle

import (
	"context"
	"slices"

	cadvisor "github.com/google/cadvisor/info/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	ndf "k8s.io/component-helpers/nodedeclaredfeatures"
	ndffeatures "k8s.io/component-helpers/nodedeclaredfeatures/features"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

type machineInfo = cadvisor.MachineInfo

func (k *kubelet) newAllocationManager() {
	k.allocation = allocation.NewInMemoryManager(k.status, func(*v1.Pod) {}, k.activePods, k.podByUID, readySources{}, recorder)
	k.allocation.AddPodAdmitHandlers(lifecycle.PodAdmitHandlers{
		allocation.NewPodResizesAdmitHandler(containerManager{q: &k.Question}, swaplessRuntime{}, k.allocation, klog.Background()),
	})
}

func (k *kubelet) lastHandlers() lifecycle.PodAdmitHandlers {
	if !enabled(features.NodeDeclaredFeatures) {
		return nil
	}
	var known []string
	for _, feature := range ndffeatures.AllFeatures {
		if slices.Contains(k.cachedNode.Status.DeclaredFeatures, feature.Name()) {
			known = append(known, feature.Name())
		}
	}
	slices.Sort(known)
	declared := ndf.DefaultFramework.MustMapSorted(known)
	return lifecycle.PodAdmitHandlers{lifecycle.NewDeclaredFeaturesAdmitHandler(ndf.DefaultFramework, declared, utilversion.MustParse("v1.36.0"))}
}

func (k *kubelet) getNode(_ context.Context, cached bool) (*v1.Node, error) { return k.node(cached) }

func (k *kubelet) setAllocated(pod *v1.Pod) error {
	return k.allocation.SetAllocatedResources(pod)
}

func (k *kubelet) retryResize(uid types.UID) {
	k.allocation.PushPendingResize(uid)
	k.allocation.RetryPendingResizes(allocation.TriggerReasonPodResized)
}

func attributesOf(pod *v1.Pod, resize bool) *lifecycle.PodAdmitAttributes {
	if resize {
		return &lifecycle.PodAdmitAttributes{Pod: pod, Operation: lifecycle.ResizeOperation}
	}
	return &lifecycle.PodAdmitAttributes{Pod: pod, Operation: lifecycle.AddOperation}
}
