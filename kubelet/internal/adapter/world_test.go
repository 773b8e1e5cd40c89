package adapter

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	basemetrics "k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
	"k8s.io/kubernetes/pkg/kubelet/preemption"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/nodefit/nodefit/kubelet/internal/metrics"
)

const (
	cores  = "management.workload.openshift.io/cores"
	gpu    = "example.com/gpu"
	widget = "example.com/widget"
)

// world is a kubelet's surroundings, with its real preemption handler.
type world struct {
	cached, fresh       *v1.Node
	cachedErr, freshErr error
	devicesInUse        map[v1.ResourceName]int64
	devicesErr          error

	pod       *v1.Pod
	others    []*v1.Pod
	operation kubelet.Operation
	// admitted says that the kubelet remembers the pod.
	admitted bool
}

// newWorld has a node of 4 CPUs, 3 of them taken.
func newWorld() *world {
	node := func() *v1.Node {
		return &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "node", ResourceVersion: "1", Labels: map[string]string{v1.LabelOSStable: runtime.GOOS}},
			Status: v1.NodeStatus{
				Allocatable: amounts("cpu=4", "memory=4Gi", "pods=110"), NodeInfo: v1.NodeSystemInfo{OperatingSystem: runtime.GOOS},
			},
		}
	}
	return &world{
		cached: node(), fresh: node(), operation: kubelet.AddOperation,
		pod: pod("new", "cpu=1"), others: []*v1.Pod{pod("small", "cpu=1"), pod("large", "cpu=2")},
	}
}

// effects are all that an admission does.
type effects struct {
	result  kubelet.PodAdmitResult
	fetches int
	killed  []string
	// stockLines are the log lines that are not about nodefit.
	stockLines []string
}

func (w *world) collaborators(seen *effects) Collaborators {
	cached, fresh := w.cached.DeepCopy(), w.fresh.DeepCopy() // the stock handler writes to them
	return w.collaboratorsOn(cached, fresh, seen)
}

func (w *world) collaboratorsOn(cached, fresh *v1.Node, seen *effects) Collaborators {
	kill := func(pod *v1.Pod, _ bool, _ *int64, _ func(*v1.PodStatus)) error {
		seen.killed = append(seen.killed, pod.Name)
		return nil
	}
	return Collaborators{
		GetNode: func(_ context.Context, useCache bool) (*v1.Node, error) {
			if useCache {
				return cached, w.cachedErr
			}
			seen.fetches++
			return fresh, w.freshErr
		},
		Preemption: preemption.NewCriticalPodAdmissionHandler(func() []*v1.Pod { return slices.Clone(w.others) }, kill, &record.FakeRecorder{}),
		AdjustAllocatable: func(info *framework.NodeInfo, _ *kubelet.PodAdmitAttributes) error {
			for name, inUse := range w.devicesInUse {
				info.Allocatable = info.Allocatable.Clone()
				info.Allocatable.SetScalar(name, max(inUse, info.Allocatable.ScalarResources[name]))
			}
			return w.devicesErr
		},
		WasAdmitted: func(*v1.Pod) bool { return w.admitted },
	}
}

func (w *world) attrs() *kubelet.PodAdmitAttributes {
	return &kubelet.PodAdmitAttributes{Pod: w.pod, OtherPods: w.others, Operation: w.operation}
}

// admit runs one admission, and returns its effects and nodefit's own log lines.
func (w *world) admit(options Options) (effects, string) {
	var seen effects
	var log strings.Builder
	logger := funcr.New(func(_, line string) {
		if strings.Contains(line, "nodefit") {
			log.WriteString(line + "\n")
		} else {
			seen.stockLines = append(seen.stockLines, line)
		}
	}, funcr.Options{Verbosity: 10})
	seen.result = New(w.collaborators(&seen), options).Admit(klog.NewContext(context.Background(), logger), w.attrs())
	return seen, log.String()
}

func amounts(pairs ...string) v1.ResourceList {
	list := v1.ResourceList{}
	for _, pair := range pairs {
		name, amount, _ := strings.Cut(pair, "=")
		list[v1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func pod(name string, requests ...string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name)},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "app", Resources: v1.ResourceRequirements{Requests: amounts(requests...)}}}},
	}
}

func criticalPod(requests ...string) *v1.Pod {
	p := pod("critical", requests...)
	p.Spec.Priority = new(int32(2_000_000_000))
	return p
}

// watch returns a function that tells how far a counter has moved since.
func watch(t *testing.T, counter func() basemetrics.CounterMetric) func() float64 {
	t.Helper()
	metrics.Register()
	read := func() float64 {
		value, err := testutil.GetCounterMetricValue(counter())
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	start := read()
	return func() float64 { return read() - start }
}

func disagreements() basemetrics.CounterMetric { return metrics.Disagreements.CounterMetric }
func panics() basemetrics.CounterMetric        { return metrics.Panics.CounterMetric }

func wantEffects(t *testing.T, mode Mode, got, want effects) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: %+v\nstock: %+v", mode, got, want)
	}
}

// quiet formats log lines as the kubelet does, and throws them away.
func quiet(tb testing.TB) context.Context {
	return klog.NewContext(tb.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(io.Discard))))
}
