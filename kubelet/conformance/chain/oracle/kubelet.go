package oracle

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/kubelet/allocation"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	kubepod "k8s.io/kubernetes/pkg/kubelet/pod"
	"k8s.io/kubernetes/pkg/kubelet/preemption"
	"k8s.io/kubernetes/pkg/kubelet/status"
	"k8s.io/kubernetes/pkg/kubelet/sysctl"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/security/apparmor"
)

func init() { klog.SetLogger(klog.Logger{}) }

var (
	ctx         = context.Background()
	safeSysctls = sync.OnceValue(func() []string { return sysctl.SafeSysctlAllowlist(ctx) })
)

// kubelet holds the parts of a kubelet that take part in admission.
type kubelet struct {
	Question
	// The handlers change cachedNode, and may then fetch the Node again.
	cachedNode *v1.Node
	pods       []*v1.Pod
	allocation allocation.Manager
	status     status.Manager
	victims    []string
}

// Ask puts a question to a new kubelet. It is not safe for concurrent use.
func Ask(q Question) (Answer, error) {
	k := &kubelet{Question: q, cachedNode: &v1.Node{}, status: status.NewManager(nil, kubepod.NewBasicPodManager(), nil, nil)}
	pod := &v1.Pod{}
	pods, podsErr := decodePods(q.Pods)
	allocated, allocatedErr := decodePods(q.Allocated)
	if err := errors.Join(SetGates(q.Gates), k.cachedNode.Unmarshal(q.Node), pod.Unmarshal(q.Pod), podsErr, allocatedErr); err != nil {
		return Answer{}, err
	}
	k.pods = pods
	if err := k.start(allocated); err != nil {
		return Answer{}, err
	}
	if _, running := k.podByUID(pod.UID); running {
		return k.resize(pod.UID), nil
	}
	if ok, reason, message := k.addPod(pod); !ok {
		return Answer{Rejected, reason, message, k.victims}, nil
	}
	return Answer{Verdict: Admitted, Victims: k.victims}, nil
}

// start builds the chain, less the resource managers and the shutdown manager.
func (k *kubelet) start(allocated []*v1.Pod) error {
	sysctls, err := sysctl.NewAllowlist(slices.Concat(safeSysctls(), k.AllowedUnsafeSysctls))
	if err != nil {
		return err
	}
	k.newAllocationManager()
	preempt := preemption.NewCriticalPodAdmissionHandler(k.allocatedPods, k.kill, recorder)
	noPlugins := func(*framework.NodeInfo, *lifecycle.PodAdmitAttributes) error { return nil }
	k.allocation.AddPodAdmitHandlers(append(lifecycle.PodAdmitHandlers{
		evictionHandler(k.cachedNode), sysctls, lifecycle.NewPredicateAdmitHandler(k.getNode, preempt, noPlugins),
		lifecycle.NewAppArmorAdmitHandler(k.appArmor()), lifecycle.NewPodFeaturesAdmitHandler(),
	}, k.declaredFeatures()...))

	if !enabled(features.InPlacePodVerticalScaling) {
		return nil // such a kubelet's checkpoint discards what it is given
	}
	for _, pod := range allocated {
		if err := k.setAllocated(pod); err != nil {
			return err
		}
	}
	return nil
}

func (k *kubelet) resize(uid types.UID) Answer {
	k.retryResize(uid)
	answer := Answer{Verdict: Ignored, Victims: k.victims}
	for _, condition := range k.status.GetPodResizeConditions(uid) {
		if condition.Type == v1.PodResizePending {
			return Answer{Verdict: condition.Reason, Message: condition.Message, Victims: k.victims}
		}
		answer.Verdict = Accepted
	}
	return answer
}

// appArmor returns the real validator, whose zero value is that of a host with AppArmor.
func (k *kubelet) appArmor() apparmor.Validator {
	validator := apparmor.NewValidator()
	if k.AppArmor {
		reflect.ValueOf(validator).Elem().SetZero()
	}
	return validator
}

func (k *kubelet) activePods() []*v1.Pod { return slices.Clone(k.pods) }

func (k *kubelet) allocatedPods() []*v1.Pod {
	pods := k.activePods()
	for i, pod := range pods {
		pods[i], _ = k.allocation.UpdatePodFromAllocation(pod)
	}
	return pods
}

func (k *kubelet) podByUID(uid types.UID) (*v1.Pod, bool) {
	for _, pod := range k.pods {
		if pod.UID == uid {
			return pod, true
		}
	}
	return nil, false
}

func (k *kubelet) kill(pod *v1.Pod, _ bool, _ *int64, _ func(*v1.PodStatus)) error {
	k.victims = append(k.victims, pod.Name)
	return nil
}

func (k *kubelet) node(cached bool) (*v1.Node, error) {
	if cached {
		return k.cachedNode, nil
	}
	node := &v1.Node{}
	return node, node.Unmarshal(k.Node)
}

func decodePods(encoded [][]byte) ([]*v1.Pod, error) {
	pods := make([]*v1.Pod, len(encoded))
	for i, data := range encoded {
		pods[i] = &v1.Pod{}
		if err := pods[i].Unmarshal(data); err != nil {
			return nil, err
		}
	}
	return pods, nil
}
