package oracle

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/kubelet/preemption"
	"k8s.io/kubernetes/pkg/kubelet/sysctl"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/security/apparmor"
)

var safeSysctls = sync.OnceValue(func() []string { return first[[]string](call(sysctl.SafeSysctlAllowlist)) })

var recorder = &record.FakeRecorder{}

// kubelet holds the parts of a kubelet that take part in admission.
type kubelet struct {
	Question
	// The handlers change cachedNode, and may then fetch the Node again.
	cachedNode *v1.Node
	pods       []*v1.Pod
	victims    []string
	allocator
}

func ask(q Question) (Answer, error) {
	k := &kubelet{Question: q, cachedNode: &v1.Node{}}
	pod, podErr := decodePod(q.Pod)
	pods, podsErr := decodePods(q.Pods)
	allocated, allocatedErr := decodePods(q.Allocated)
	if err := errors.Join(SetGates(q.Gates), k.cachedNode.Unmarshal(q.Node), podErr, podsErr, allocatedErr); err != nil {
		return Answer{}, err
	}
	k.pods = pods
	if err := k.start(allocated); err != nil {
		return Answer{}, err
	}
	if running, ok := k.podByUID(pod.UID); ok {
		answer, err := k.resize(running)
		answer.Victims = k.victims
		return answer, err
	}
	if ok, reason, message := k.add(pod); !ok {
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
	preempt := preemption.NewCriticalPodAdmissionHandler(k.victimPods, k.kill, recorder)
	noPlugins := func(*framework.NodeInfo, *lifecycle.PodAdmitAttributes) error { return nil }
	return k.startAllocator(allocated, lifecycle.PodAdmitHandlers{
		evictionHandler(k.cachedNode), sysctls, lifecycle.NewPredicateAdmitHandler(k.getNode, preempt, noPlugins),
		lifecycle.NewAppArmorAdmitHandler(k.appArmor()),
	})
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

func decodePods(encoded [][]byte) (pods []*v1.Pod, err error) {
	pods = make([]*v1.Pod, len(encoded))
	for i := 0; i < len(pods) && err == nil; i++ {
		pods[i], err = decodePod(encoded[i])
	}
	return pods, err
}

func decodePod(data []byte) (*v1.Pod, error) {
	pod := &v1.Pod{}
	if bytes.HasPrefix(data, []byte("{")) {
		return pod, json.Unmarshal(data, pod)
	}
	return pod, pod.Unmarshal(data)
}
