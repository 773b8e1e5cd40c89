package recorder

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/klog/v2"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/kubernetes/pkg/kubelet/lifecycle"

	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/kubelet/internal/metrics"
	"github.com/nodefit/nodefit/nodestate"
)

func pod(name string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name)},
		Spec:       v1.PodSpec{NodeName: "node", Containers: []v1.Container{{Name: "app", Env: []v1.EnvVar{{Name: "KEY", Value: "hunter2"}}}}},
	}
}

// generous has given the same to every container that it is asked about.
type generous struct{}

func onNUMA(id int64) *podresources.TopologyInfo {
	return &podresources.TopologyInfo{Nodes: []*podresources.NUMANode{{ID: id}}}
}

func (generous) Pinned(*v1.Pod, *v1.Container) ([]int64, []*podresources.ContainerMemory) {
	return []int64{3, 2}, []*podresources.ContainerMemory{{MemoryType: "memory", Size: 4096, Topology: onNUMA(1)}}
}

func (generous) GetDevices(string, string) []*podresources.ContainerDevices {
	return []*podresources.ContainerDevices{
		{ResourceName: "example.com/gpu", DeviceIds: []string{"a"}, Topology: onNUMA(1)},
		{ResourceName: "example.com/gpu", DeviceIds: []string{"a"}, Topology: onNUMA(0)},
	}
}

func (g generous) AllocatableDevices() []*podresources.ContainerDevices {
	return append(g.GetDevices("", ""), &podresources.ContainerDevices{ResourceName: "example.com/gpu", DeviceIds: []string{"b"}})
}

type handler func() lifecycle.PodAdmitResult

func (h handler) Admit(context.Context, *lifecycle.PodAdmitAttributes) lifecycle.PodAdmitResult {
	return h()
}

var refusal = lifecycle.PodAdmitResult{Reason: "Because", Message: "it is so"}

func admits() lifecycle.PodAdmitResult  { return lifecycle.PodAdmitResult{Admit: true} }
func rejects() lifecycle.PodAdmitResult { return refusal }

// rig is a Recorder whose Node has the label version=cached, or version=fetched.
type rig struct {
	*Recorder
	t       *testing.T
	getNode getNodeFunc
	chain   []lifecycle.PodAdmitHandler
}

func newRig(t *testing.T, chain ...lifecycle.PodAdmitHandler) *rig {
	nodes := &NodeWitness{}
	get := func(_ context.Context, useCache bool) (*v1.Node, error) {
		version := map[bool]string{true: "cached", false: "fetched"}[useCache]
		return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node", Labels: map[string]string{"version": version}}}, nil
	}
	return &rig{t: t, chain: chain, getNode: nodes.Watch(get), Recorder: New(Options{
		Dir: t.TempDir(), MaxFiles: 10, MaxBytes: 1 << 20,
		ListedNode: func(ctx context.Context) (*v1.Node, error) { return get(ctx, true) },
		Nodes:      nodes, Managers: generous{}, DeviceCheckpoint: filepath.Join(t.TempDir(), "checkpoint"),
	})}
}

// Admit does the kubelet's part.
func (r *rig) Admit(ctx context.Context, attrs *lifecycle.PodAdmitAttributes) lifecycle.PodAdmitResult {
	for _, handler := range r.Watch(r.chain) {
		if result := handler.Admit(ctx, attrs); !result.Admit {
			return result
		}
	}
	return admits()
}

func (r *rig) admit(operation lifecycle.Operation) lifecycle.PodAdmitResult {
	attrs := &lifecycle.PodAdmitAttributes{Pod: pod("new"), OtherPods: []*v1.Pod{pod("old")}, Operation: operation}
	return r.Admit(klog.NewContext(r.t.Context(), logr.Discard()), attrs)
}

func (r *rig) mustReject() {
	r.t.Helper()
	if got := r.admit(lifecycle.AddOperation); got != refusal {
		r.t.Fatalf("the result is %+v", got)
	}
}

func (r *rig) drain() {
	for len(r.queue) > 0 {
		r.save(logr.Discard(), <-r.queue)
	}
}

// states reads the records back as the command line does.
func (r *rig) states() []*nodestate.State {
	r.t.Helper()
	r.drain()
	inv, err := source.Load(r.t.Context(), source.Options{State: []string{r.store.dir}})
	if err != nil {
		r.t.Fatal(err)
	}
	var states []*nodestate.State
	for _, rejection := range inv.Rejections {
		if rejection.Pod.Name != "new" || rejection.Reason != refusal.Reason || rejection.Message != refusal.Message {
			r.t.Errorf("recorded %+v", rejection)
		}
		states = append(states, rejection.State)
	}
	return states
}

// watch returns a function that tells how many records have had a result since.
func watch(t *testing.T, result string) func() int {
	read := func() int {
		value, err := testutil.GetCounterMetricValue(metrics.Records.WithLabelValues(result))
		if err != nil {
			t.Fatal(err)
		}
		return int(value)
	}
	start := read()
	return func() int { return read() - start }
}

func TestRecordHoldsTheMoment(t *testing.T) {
	r := newRig(t, handler(admits), handler(rejects), handler(func() lifecycle.PodAdmitResult { panic("the chain went on") }))
	if err := os.WriteFile(r.options.DeviceCheckpoint, []byte(`{"Data":{"RegisteredDevices":{"example.com/gpu":["stale"],"example.com/sick":[]}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	r.mustReject()

	state := r.states()[0]
	a := nodestate.Device{ID: "a", NUMANodes: []int{0, 1}}
	want := &nodestate.Checkpoints{
		Devices: map[v1.ResourceName][]nodestate.Device{"example.com/gpu": {a, {ID: "b"}}, "example.com/sick": {}},
		Assignments: []nodestate.Assignment{{
			Pod: "old", Container: "app", CPUs: []int{2, 3},
			Memory:  []nodestate.MemoryBlock{{Resource: "memory", Bytes: 4096, NUMANodes: []int{1}}},
			Devices: map[v1.ResourceName][]nodestate.Device{"example.com/gpu": {a}},
		}},
		Allocations: map[types.UID]nodestate.Allocation{"old": {Containers: map[string]v1.ResourceRequirements{"app": {}}}},
	}
	if diff := cmp.Diff(want, state.Facts().Checkpoints, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	if pods := state.Pods(); len(pods) != 1 || pods[0].Name != "old" {
		t.Errorf("the record counts %v", pods)
	}
	if data, err := os.ReadFile(filepath.Join(r.store.dir, r.store.names(t)[0])); err != nil || strings.Contains(string(data), "hunter2") {
		t.Errorf("the record has a secret (%v): %s", err, data)
	}
}

func TestRecordHasTheNodeThatWasJudgedBy(t *testing.T) {
	r := newRig(t)
	r.chain = []lifecycle.PodAdmitHandler{handler(func() lifecycle.PodAdmitResult {
		_, _ = r.getNode(t.Context(), false)
		return refusal
	})}
	r.mustReject()
	r.chain = []lifecycle.PodAdmitHandler{handler(rejects)}
	r.mustReject()

	var versions []string
	for _, state := range r.states() {
		versions = append(versions, state.Node().Labels["version"])
	}
	if diff := cmp.Diff([]string{"fetched", "cached"}, versions); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyRejectedPodsAreRecorded(t *testing.T) {
	admitting, deferring := newRig(t, handler(admits)), newRig(t, handler(rejects))
	if !admitting.admit(lifecycle.AddOperation).Admit || deferring.admit(lifecycle.ResizeOperation) != refusal {
		t.Error("the chain's result was changed")
	}
	if len(admitting.queue)+len(deferring.queue) > 0 {
		t.Error("something was recorded")
	}
}

func TestFloodOnAHungDisk(t *testing.T) {
	const flood = 5000
	r := newRig(t, handler(rejects))
	lost, saved := watch(t, dropped), watch(t, written)
	hung, release, stopped := make(chan struct{}, flood), make(chan struct{}), make(chan struct{})
	r.store.write = func(file *os.File, data []byte) error {
		hung <- struct{}{}
		<-release
		_, err := file.Write(data)
		return err
	}
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		r.Run(ctx)
		close(stopped)
	}()

	r.mustReject()
	<-hung
	for range flood {
		r.mustReject()
	}
	stop()
	close(release)
	<-stopped
	r.drain()

	if lost() != flood-queueLength || saved() != 1+queueLength || len(r.store.names(t)) != r.options.MaxFiles {
		t.Errorf("%d dropped, %d written, %d kept", lost(), saved(), len(r.store.names(t)))
	}
}

func TestRecordingResumesAfterAFullDisk(t *testing.T) {
	r := newRig(t, handler(rejects))
	failures := watch(t, failed)
	r.store.write = fillsUp
	r.mustReject()
	r.drain()
	r.store.wantOnly(t)

	r.store.write = writeDurably
	r.mustReject()
	if states := r.states(); failures() != 1 || len(states) != 1 {
		t.Errorf("%d failures and %d records", failures(), len(states))
	}
}

func TestPanicLeavesTheVerdict(t *testing.T) {
	r := newRig(t, handler(rejects))
	r.options.Managers = nil
	r.mustReject()
	if len(r.queue) > 0 {
		t.Error("half a record was queued")
	}
}

func TestRecordSaysWhenThereWasNoNode(t *testing.T) {
	r := newRig(t, handler(rejects))
	r.options.ListedNode = nil
	r.mustReject()
	if facts := r.states()[0].Facts(); facts.Unreadable[nodestate.SourceNode] == "" {
		t.Errorf("the record has %+v", facts)
	}
}

func TestALoopingControllerIsThrottled(t *testing.T) {
	r := newRig(t, handler(rejects))
	looping := pod("new")
	looping.OwnerReferences = []metav1.OwnerReference{{UID: "replicaset", Controller: new(true)}}
	for range 100 {
		r.Admit(t.Context(), &lifecycle.PodAdmitAttributes{Pod: looping})
	}
	r.mustReject()
	if len(r.queue) != loopBurst+1 {
		t.Errorf("%d records are queued, want %d of the loop and one other", len(r.queue), loopBurst)
	}
}
