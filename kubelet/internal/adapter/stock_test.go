package adapter

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apiserver/pkg/util/feature"
	featuretesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"
	kubelet "k8s.io/kubernetes/pkg/kubelet/lifecycle"
)

type change = func(*world)

func requests(pairs ...string) change { return func(w *world) { w.pod = pod("new", pairs...) } }
func critical(pairs ...string) change { return func(w *world) { w.pod = criticalPod(pairs...) } }
func wantsZone(w *world)              { w.pod.Spec.NodeSelector = map[string]string{"zone": "a"} }
func zoneIsNew(w *world)              { w.fresh.Labels["zone"] = "a" }
func resizes(w *world)                { w.operation = kubelet.ResizeOperation }
func admittedBefore(w *world)         { w.admitted = true }
func holdsGPU(w *world)               { w.devicesInUse = map[v1.ResourceName]int64{gpu: 1} }
func devicesFail(w *world)            { w.devicesErr = errors.New("broken") }
func forOtherOS(w *world)             { w.pod.Spec.OS = &v1.PodOS{Name: "plan9"} }
func selectsOS(w *world)              { w.pod.Spec.NodeSelector = map[string]string{v1.LabelOSStable: runtime.GOOS} }

func cachedLists(name v1.ResourceName, amount string) change {
	return func(w *world) { w.cached.Status.Allocatable[name] = resource.MustParse(amount) }
}

func freshLists(name v1.ResourceName, amount string) change {
	return func(w *world) { w.fresh.Status.Allocatable[name] = resource.MustParse(amount) }
}

func tainted(w *world) {
	w.cached.Spec.Taints = []v1.Taint{{Key: "a", Value: "5", Effect: v1.TaintEffectNoExecute}, {Key: "b", Value: "5", Effect: v1.TaintEffectNoExecute}}
}

func sharesPorts(w *world) {
	ports := []v1.ContainerPort{{HostPort: 80}, {HostPort: 81}}
	w.pod.Spec.Containers[0].Ports, w.others[0].Spec.Containers[0].Ports = ports, ports
}

func mislabelled(w *world) {
	for _, node := range []*v1.Node{w.cached, w.fresh} {
		node.Labels[v1.LabelOSStable], node.Status.NodeInfo.OperatingSystem = "plan9", "plan9"
	}
}

func strictGroups(w *world) {
	w.pod.Spec.SecurityContext = &v1.PodSecurityContext{SupplementalGroupsPolicy: new(v1.SupplementalGroupsPolicyStrict)}
}

func worldWith(changes ...change) *world {
	w := newWorld()
	for _, change := range changes {
		change(w)
	}
	return w
}

// likeStock checks that both modes do just what the stock handler does, and
// that they do so by themselves.
func likeStock(t *testing.T, w *world) effects {
	t.Helper()
	disagreed := watch(t, disagreements)
	stock, _ := w.admit(Options{Mode: Off})
	for _, mode := range []Mode{Enforce, Shadow} {
		got, log := w.admit(Options{Mode: mode})
		wantEffects(t, mode, got, stock)
		if disagreed() != 0 || strings.Contains(log, "panic") || strings.Contains(log, "leaves pod") {
			t.Errorf("%s: %s", mode, log)
		}
	}
	return stock
}

func TestDoesWhatStockDoes(t *testing.T) {
	const unexpected = kubelet.UnexpectedAdmissionError
	for name, test := range map[string]struct {
		changes []change
		reason  string
		fetches int
		killed  []string
	}{
		"fits":                     {},
		"short":                    {changes: []change{requests("cpu=2", "memory=5Gi")}, reason: "OutOfcpu"},
		"resize is short":          {changes: []change{requests("cpu=2"), resizes}, reason: "OutOfcpu"},
		"finished pods count":      {changes: []change{requests("cpu=2"), func(w *world) { w.others[1].Status.Phase = v1.PodFailed }}, reason: "OutOfcpu"},
		"several ports and taints": {changes: []change{sharesPorts, tainted}, reason: "NodePorts"},
		"other node":               {changes: []change{func(w *world) { w.pod.Spec.NodeName = "other" }}, reason: "NodeName"},
		"other handlers' business": {changes: []change{func(w *world) {
			w.pod.Spec.SecurityContext = &v1.PodSecurityContext{Sysctls: []v1.Sysctl{{Name: "kernel.msgmax"}}}
		}}},
		"no Node":                   {changes: []change{func(w *world) { w.cachedErr = errors.New("none") }}, reason: "InvalidNodeInfo"},
		"Node of another version":   {changes: []change{requests(widget + "=1"), cachedLists(widget, "0"), func(w *world) { w.cached.Status.NodeInfo.KubeletVersion = "v1.35.0" }}, reason: "OutOf" + widget},
		"OS is the kubelet's":       {changes: []change{mislabelled, forOtherOS}, reason: "PodOSNotSupported"},
		"OS label is corrected":     {changes: []change{mislabelled, selectsOS}},
		"no labels are corrected":   {changes: []change{selectsOS, func(w *world) { w.cached.Labels = nil }}, fetches: 1},
		"devices raise allocatable": {changes: []change{requests(gpu + "=1"), cachedLists(gpu, "0"), holdsGPU}},
		"devices list a resource":   {changes: []change{requests(gpu + "=2"), holdsGPU}, reason: "OutOf" + gpu},
		"devices fail":              {changes: []change{requests("cpu=9"), devicesFail}, reason: unexpected},
		"OS comes before devices":   {changes: []change{forOtherOS, devicesFail}, reason: "PodOSNotSupported"},

		"fetch mends affinity":        {changes: []change{wantsZone, zoneIsNew}, fetches: 1},
		"fetch changes nothing":       {changes: []change{wantsZone}, reason: "NodeAffinity", fetches: 1},
		"fetch fails":                 {changes: []change{wantsZone, zoneIsNew, func(w *world) { w.freshErr = errors.New("down") }}, reason: "NodeAffinity", fetches: 1},
		"no fetch beside a taint":     {changes: []change{wantsZone, zoneIsNew, tainted}, reason: "NodeAffinity"},
		"no fetch beside a shortage":  {changes: []change{critical("cpu=2"), wantsZone, zoneIsNew}, reason: "NodeAffinity"},
		"fetched Node is smaller":     {changes: []change{wantsZone, zoneIsNew, freshLists("cpu", "3")}, reason: "OutOfcpu", fetches: 1},
		"fetched Node is uncorrected": {changes: []change{mislabelled, selectsOS, zoneIsNew, func(w *world) { w.pod.Spec.NodeSelector["zone"] = "a" }}, reason: "NodeAffinity", fetches: 1},
		"fetch loses the devices":     {changes: []change{requests(gpu + "=1"), holdsGPU, wantsZone, zoneIsNew}, reason: "OutOf" + gpu, fetches: 1},
		"fetch lists a resource late": {changes: []change{requests(widget + "=1"), freshLists(widget, "0"), wantsZone, zoneIsNew}, fetches: 1},
		"fetch repeats no early step": {changes: []change{strictGroups, wantsZone, zoneIsNew, func(w *world) { w.cached.Status.Features = &v1.NodeFeatures{SupplementalGroupsPolicy: new(true)} }}, fetches: 1},

		"preempts":                {changes: []change{critical("cpu=2")}, killed: []string{"small"}},
		"preempts two":            {changes: []change{critical("cpu=4")}, killed: []string{"large", "small"}},
		"preempts for a resize":   {changes: []change{critical("cpu=3"), resizes}, killed: []string{"large"}},
		"preempts after a fetch":  {changes: []change{critical("cpu=1"), wantsZone, zoneIsNew, freshLists("cpu", "3")}, fetches: 1, killed: []string{"small"}},
		"cannot preempt enough":   {changes: []change{critical("cpu=5")}, reason: unexpected},
		"no victims for a port":   {changes: []change{critical("cpu=2"), sharesPorts}, reason: "NodePorts"},
		"no victims for a policy": {changes: []change{critical("cpu=2"), strictGroups}, reason: "SupplementalGroupsPolicyNotSupported"},
	} {
		t.Run(name, func(t *testing.T) {
			stock := likeStock(t, worldWith(test.changes...))
			if stock.result.Reason != test.reason || stock.fetches != test.fetches || !slices.Equal(stock.killed, test.killed) {
				t.Errorf("the case is not what it says: the stock handler did %+v", stock)
			}
		})
	}
}

func TestFollowsLiveGates(t *testing.T) {
	w := worldWith(tainted)
	w.pod.Spec.Tolerations = []v1.Toleration{{Key: "a", Operator: v1.TolerationOpGt, Value: "1"}, {Key: "b", Value: "5"}}
	for _, on := range []bool{false, true} {
		featuretesting.SetFeatureGateDuringTest(t, feature.DefaultFeatureGate, features.TaintTolerationComparisonOperators, on)
		if admitted := likeStock(t, w).result.Admit; admitted != on {
			t.Errorf("with the gate %v, admitted is %v", on, admitted)
		}
	}
}

func TestLogsWhatStockLogs(t *testing.T) {
	featuretesting.SetFeatureGateDuringTest(t, feature.DefaultFeatureGate, features.TaintTolerationComparisonOperators, true)
	for message, w := range map[string]*world{
		"Predicate failed on Pod":                 worldWith(requests("cpu=2")),
		"Failed to admit pod":                     worldWith(strictGroups),
		"Failed to admit pod, unexpected error":   worldWith(critical("cpu=5")),
		"Cannot get Node info":                    worldWith(func(w *world) { w.cachedErr = errors.New("none") }),
		"Failed to synchronously fetch node info": worldWith(wantsZone, func(w *world) { w.freshErr = errors.New("down") }),
		"failed to parse taint value": worldWith(tainted, func(w *world) {
			w.cached.Spec.Taints[0].Value = "many"
			w.pod.Spec.Tolerations = []v1.Toleration{{Key: "a", Operator: v1.TolerationOpGt, Value: "1"}}
		}),
	} {
		if lines := likeStock(t, w).stockLines; !strings.Contains(strings.Join(lines, "\n"), message) {
			t.Errorf("the case is not what it says: for %q, the stock handler logged %q", message, lines)
		}
	}
}

func TestLeavesTheNodeAlone(t *testing.T) {
	w := worldWith(mislabelled, requests(gpu+"=1"), holdsGPU, wantsZone)
	cached, fresh := w.cached.DeepCopy(), w.fresh.DeepCopy()
	New(w.collaboratorsOn(cached, fresh, &effects{}), Options{Mode: Enforce}).Admit(quiet(t), w.attrs())
	if cached.String() != w.cached.String() || fresh.String() != w.fresh.String() {
		t.Errorf("the Nodes became %v and %v", cached, fresh)
	}
}
