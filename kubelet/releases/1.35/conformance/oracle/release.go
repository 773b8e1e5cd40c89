package oracle

import (
	"context"

	cadvisor "github.com/google/cadvisor/info/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	ndf "k8s.io/component-helpers/nodedeclaredfeatures"
	ndffeatures "k8s.io/component-helpers/nodedeclaredfeatures/features"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

type machineInfo = cadvisor.MachineInfo

func (k *kubelet) newAllocationManager() {
	host := containerManager{q: &k.Question}
	k.allocation = allocation.NewInMemoryManager(host.GetNodeConfig(), host.GetNodeAllocatableAbsolute(), k.status, func(*v1.Pod) {}, k.activePods, k.podByUID, readySources{}, recorder)
	k.allocation.SetContainerRuntime(swaplessRuntime{})
}

func (k *kubelet) lastHandlers() lifecycle.PodAdmitHandlers {
	if !enabled(features.NodeDeclaredFeatures) {
		return nil
	}
	framework, err := ndf.New(ndffeatures.AllFeatures)
	if err != nil {
		panic(err)
	}
	declared := ndf.NewFeatureSet(k.cachedNode.Status.DeclaredFeatures...)
	return lifecycle.PodAdmitHandlers{lifecycle.NewDeclaredFeaturesAdmitHandler(framework, declared, utilversion.MustParse("v1.35.0"))}
}

func (k *kubelet) getNode(_ context.Context, cached bool) (*v1.Node, error) { return k.node(cached) }

func (k *kubelet) setAllocated(pod *v1.Pod) error {
	return k.allocation.SetAllocatedResources(pod)
}

func (k *kubelet) retryResize(uid types.UID) {
	k.allocation.PushPendingResize(uid)
	k.allocation.RetryPendingResizes(allocation.TriggerReasonPodResized)
}

func attributesOf(pod *v1.Pod, _ bool) *lifecycle.PodAdmitAttributes {
	return &lifecycle.PodAdmitAttributes{Pod: pod}
}
