// Package upstream hides how the kubelet's own signatures differ from one release
// to the next. This is the file for 1.36.
package upstream

import (
	"context"

	cadvisor "github.com/google/cadvisor/info/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/kubelet"
	allocation "k8s.io/kubernetes/pkg/kubelet/allocation/state"
	"k8s.io/kubernetes/pkg/kubelet/cm"
	"k8s.io/kubernetes/pkg/kubelet/cm/cpumanager/topology"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

// MachineInfo is cAdvisor's.
type MachineInfo = cadvisor.MachineInfo

// Admit makes a Handler a lifecycle.PodAdmitHandler.
func (h Handler) Admit(attrs *Attributes) Result { return h(context.Background(), attrs) }

// Admit asks a handler.
func Admit(_ context.Context, h lifecycle.PodAdmitHandler, attrs *Attributes) Result {
	return h.Admit(attrs)
}

// HandleAdmissionFailure makes a Preemption a lifecycle.AdmissionFailureHandler.
func (p Preemption) HandleAdmissionFailure(ctx context.Context, _ *v1.Pod, failures Failures) (Failures, error) {
	return p(ctx, failures)
}

// Preempt offers the failures to a handler, and returns those that remain.
func Preempt(ctx context.Context, h lifecycle.AdmissionFailureHandler, attrs *Attributes, failures Failures) (Failures, error) {
	return h.HandleAdmissionFailure(ctx, attrs.Pod, failures)
}

// StockPredicate returns the kubelet's own predicate handler.
func StockPredicate(getNode NodeGetter, preemption lifecycle.AdmissionFailureHandler, adjust Adjuster) lifecycle.PodAdmitHandler {
	return lifecycle.NewPredicateAdmitHandler(getNode, preemption, adjust)
}

// IsResize reports whether the pod runs already, and is being changed.
func IsResize(attrs *Attributes) bool { return attrs.Operation == lifecycle.ResizeOperation }

// Rejection returns the predicate's refusal for a reason.
func Rejection(reason, message string) Result { return Result{Reason: reason, Message: message} }

// Outranks reports whether the kubelet reports refusal a in the place of an earlier b.
func Outranks(_, _ Result) bool { return false }

// InPlaceOf returns a handler that stands in the chain for another, which it asks.
func InPlaceOf(_ lifecycle.PodAdmitHandler, h Handler) lifecycle.PodAdmitHandler { return h }

// ListedNode reads the informer's cache alone.
func ListedNode(ctx context.Context, kl *kubelet.Kubelet) (*v1.Node, error) { return kl.GetNode(ctx) }

// Topology returns the layout of the CPUs.
func Topology(info *MachineInfo) (*topology.CPUTopology, error) {
	return topology.Discover(klog.Background(), info)
}

// AllocatedPods reads the checkpoint of what pods were admitted with.
func AllocatedPods(dir, name string) (sets.Set[types.UID], error) {
	state, err := allocation.NewStateCheckpoint(dir, name)
	if err != nil {
		return nil, err
	}
	return sets.KeySet(state.GetPodResourceInfoMap()), nil
}

// LogIncomparableTaints has the kubelet's matcher log the values that Lt and Gt cannot parse.
func LogIncomparableTaints(logger klog.Logger, pod *v1.Pod, node *v1.Node) {
	if feature.DefaultFeatureGate.Enabled(features.TaintTolerationComparisonOperators) {
		evicts := func(taint *v1.Taint) bool { return taint.Effect == v1.TaintEffectNoExecute }
		corev1.FindMatchingUntoleratedTaint(logger, node.Spec.Taints, pod.Spec.Tolerations, evicts, true)
	}
}

// Pinned returns a container's exclusive CPUs and memory.
func Pinned(m cm.ContainerManager, pod *v1.Pod, c *v1.Container) ([]int64, []*podresources.ContainerMemory) {
	return m.GetCPUs(string(pod.UID), c.Name), m.GetMemory(string(pod.UID), c.Name)
}

// AllocatableDevices returns the healthy devices.
func AllocatableDevices(m cm.ContainerManager) []*podresources.ContainerDevices {
	return m.GetAllocatableDevices()
}
