package explain

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
)

func TestGapInUsed(t *testing.T) {
	db, api := pod("db", 1000), pod("api", 2000, rejected(3000))
	resizing := pod("web", 500, func(p *v1.Pod) {
		p.Spec.Containers[0].Resources.Requests = cpu(2000)
		p.Status.ContainerStatuses = []v1.ContainerStatus{{Name: "app", AllocatedResources: cpu(500), Resources: &v1.ResourceRequirements{Requests: cpu(500)}}}
	})
	shrinking := pod("web", 500, func(p *v1.Pod) {
		p.Status.ContainerStatuses = []v1.ContainerStatus{{Name: "app", AllocatedResources: cpu(500), Resources: &v1.ResourceRequirements{Requests: cpu(2000)}}}
	})
	for name, c := range map[string]struct {
		inv       *inventory.Inventory
		cause     Cause
		certainty Certainty
		mention   string
	}{
		"finishing":         {cluster(db, api, pod("job", 2000, ended(-2))), StillHeld, Likely, "{shop/job 2000 finishing}"},
		"two finishing":     {cluster(db, api, pod("a", 1500, ended(-2)), pod("b", 700, ended(-1)), pod("c", 500, ended(0))), StillHeld, Likely, "{shop/c 500 finishing} {shop/a 1500 finishing}"},
		"either of two":     {cluster(db, api, pod("a", 2000, ended(-9)), pod("b", 2000, ended(-1))), StillHeld, Likely, "unknown: 1 other choice"},
		"finished long ago": {cluster(db, api, pod("job", 2000, ended(-600))), NotEstablished, Unknown, "who held the other 2"},
		"finished later":    {cluster(db, api, pod("job", 2000, ended(600))), NoRoom, Likely, "still running then"},
		"came and went":     {cluster(db, api, pod("job", 2000, came(30), ended(60))), NotEstablished, Unknown, "who held the other 2"},
		"just rejected":     {cluster(db, api, pod("bad", 2000, failed("NodePorts", ""), came(-1))), StillHeld, Likely, "{shop/bad 2000 just rejected}"},
		"deleted":           {withEvent(cluster(db, api), "old", eventKilling, "", -3), StillHeld, Likely, "Events name shop/old"},
		"deleted replica":   {withEvent(cluster(db, api, pod("w-bbbbb", 2000, came(9))), "w-ccccc", eventKilling, "", -3), StillHeld, Likely, "sized like w-bbbbb"},
		"arrived later":     {cluster(pod("db", 3000), api, pod("new", 500, came(60))), NoRoom, Likely, "{shop/new -500 arrived after the refusal}"},
		"late mirror":       {cluster(db, api, pod("etcd", 2000, came(20), mirror)), StaticPod, Likely, "{shop/etcd 2000 static, no mirror pod yet}"},
		"resize undone":     {cluster(db, api, resizing), CountedDifferently, Likely, "{shop/web 1500 resize under way}"},
		"shrinking":         {cluster(db, api, shrinking), CountedDifferently, Likely, "{shop/web 1500 resize under way}"},
		"overhead":          {cluster(api, pod("vm", 1000, func(p *v1.Pod) { p.Spec.Overhead = cpu(1000) })), CountedDifferently, Likely, "overhead counted twice"},
		"counted less":      {cluster(pod("db", 3000), pod("api", 2000, rejected(2500))), NotEstablished, Unknown, "counted 500m less"},
		"many replicas": {cluster(db, api, pod("a", 400, ended(0)), pod("b", 400, ended(0)), pod("c", 400, ended(0)), pod("d", 400, ended(0)), pod("e", 400, ended(0))),
			StillHeld, Likely, "{shop/a 400 finishing}"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, explainOne(t, c.inv, Query{Pod: "api"}), c.cause, c.certainty, c.mention)
		})
	}
}

func TestDeletedPodThatOutlivedTheRefusalIsNamedFirst(t *testing.T) {
	inv := cluster(pod("db", 1000), pod("api", 2000, rejected(3000)))
	for name, offset := range map[string]int{"a": -9, "b": -8, "c": -7, "culprit": 30} {
		withEvent(inv, name, eventKilling, "", offset)
	}
	expect(t, explainOne(t, inv, Query{Pod: "api"}), StillHeld, Likely, "Events name shop/culprit, shop/c,")
}

func TestOnlyPodsThatHadComeAreCountedAsSuspects(t *testing.T) {
	inv := cluster(pod("db", 1000), pod("api", 2000, rejected(3000)))
	for i, name := range []string{"a", "b", "c", "d", "e", "late"} {
		withEvent(inv, name, eventKilling, "", 30+i)
	}
	withEvent(inv, "e", eventScheduled, "", -5)
	withEvent(inv, "late", eventScheduled, "", 20)
	expect(t, explainOne(t, inv, Query{Pod: "api"}), StillHeld, Likely, "Events name shop/a, shop/b, shop/c and 2 more,")
}

func record(inv *inventory.Inventory, subject *v1.Pod, others ...*v1.Pod) *inventory.Inventory {
	state := nodestate.Verbatim(inv.Objects.Nodes[0].DeepCopy(), others, inv.FactsOf("node-a"))
	subject.Status = v1.PodStatus{}
	d := lifecycle.New().Admit(subject, state)
	inv.Rejections = append(inv.Rejections, inventory.Rejection{Time: second(0).Time, Pod: subject, Reason: d.Reason(), Message: d.Message(), State: state})
	return inv
}

func TestRecordNamesPodsThatAreGone(t *testing.T) {
	db := pod("db", 1000)
	// The decoy adds up just as well, and would be the guess without a record.
	inv := record(cluster(db, pod("decoy", 2000, ended(-1))), pod("api", 2000), db, pod("old", 2000))
	e := explainOne(t, inv, Query{Pod: "api"})
	expect(t, e, StillHeld, Proved, "{shop/old 2000 deleted since}")
	if !e.Recorded || e.Retry.Answer != Yes || len(e.Fetch) > 0 {
		t.Errorf("recorded %t, retry %v, fetch %q", e.Recorded, e.Retry, e.Fetch)
	}
	inv = record(cluster(), pod("api", 0, hostPort), pod("old", 0, hostPort))
	expect(t, explainOne(t, inv, Query{}), StillHeld, Proved, "80/TCP is held by shop/old")
}

func TestRecordOfANamesakeIsNotUsed(t *testing.T) {
	earlier := pod("api", 2000, func(p *v1.Pod) { p.UID = "earlier" })
	inv := record(cluster(pod("api", 0, failed("NodePorts", ""))), earlier, pod("old", 3000))
	explanations, err := Explain(inv, lifecycle.New(), Query{Pod: "api"})
	if err != nil || len(explanations) != 2 {
		t.Fatalf("%d explanations, error %v", len(explanations), err)
	}
	for _, e := range explanations {
		if e.Recorded != (e.Refusal.Kind == KindShortage) {
			t.Errorf("%s: recorded is %t", e.Refusal.Reason, e.Recorded)
		}
	}
}

func TestPortOfAFinishingPod(t *testing.T) {
	inv := cluster(pod("api", 0, hostPort, failed("NodePorts", "")), pod("old", 0, hostPort, ended(-1)))
	expect(t, explainOne(t, inv, Query{}), StillHeld, Likely, "80/TCP was held by shop/old (finishing)")
}

func TestRestartCountsOnlyOlderPods(t *testing.T) {
	api := pod("api", 2000, rejected(3000), came(-1800))
	inv := cluster(pod("db", 3000), api, pod("young", 500, came(-900)))
	withEvent(withEvent(inv, "api", eventStarted, "", -1799), "api", "OutOfcpu", outOfCPU(api, 3000), 0)
	expect(t, explainOne(t, inv, Query{}), KubeletRestart, Proved, "{shop/young -500 younger")
}

func TestStartAloneIsNoCause(t *testing.T) {
	log := `I0101 10:00:00.1 7 server.go:1] "Started kubelet"
I0101 10:00:09.1 7 a.go:1] "Pod admission denied" pod="shop/api" reason="NodePorts" message="Predicate NodePorts failed"`
	expect(t, explainOne(t, cluster(), Query{Node: "node-a", Text: parse(log)}), NoRoom, Proved, "refused 9s after the kubelet started")
}

func TestLimitOfZeroDevices(t *testing.T) {
	api := pod("api", 0, failed(reasonUnexpected, allocateFailed("no healthy devices present; cannot allocate unhealthy devices a.io/gpu")), func(p *v1.Pod) {
		p.Spec.Containers[0].Resources.Limits = v1.ResourceList{"a.io/gpu": {}}
	})
	expect(t, explainOne(t, cluster(api), Query{}), KubeletOnlyRule, Proved, "limit of 0 for a.io/gpu")
}

func TestRetryIsNotPromisedBlindly(t *testing.T) {
	for _, reason := range []string{"TopologyAffinityError", "SMTAlignmentError", reasonUnexpected, "AppArmor", "OutOfcpu"} {
		api := pod("api", 2000, failed(reason, ""))
		if reason == "OutOfcpu" {
			rejected(3000)(api)
		}
		if e := explainOne(t, cluster(api), Query{}); e.Now.Verdict != lifecycle.Admit || e.Retry.Answer == Yes {
			t.Errorf("%s: now %s, retry %v", reason, e.Now.Verdict, e.Retry)
		}
	}
}

func TestLoop(t *testing.T) {
	full := func() *inventory.Inventory {
		return cluster(pod("db", 3000), pod("api", 2000, rejected(3000), ownedBy("ReplicaSet", "api")))
	}
	for want, inv := range map[Answer]*inventory.Inventory{
		Yes: withEvent(full(), "api", "OutOfcpu", "", 0),
		No:  withEvent(full(), "api", eventScheduled, "Successfully assigned shop/api to node-a", 0),
	} {
		if e := explainOne(t, inv, Query{}); e.Loop.Answer != want || (e.Cause == BoundToRefuse) != (want == Yes) {
			t.Errorf("cause %s, loop %v; want %s", e.Cause, e.Loop, want)
		}
	}
}

func flood() *inventory.Inventory {
	inv := cluster(pod("db", 3000))
	for i := range 5000 {
		owner := []string{"api", "web"}[i%5/4]
		p := pod(fmt.Sprintf("%s-%d", owner, i), 2000, rejected(3000), came(i/10), ownedBy("ReplicaSet", owner))
		inv.Objects.Pods = append(inv.Objects.Pods, p)
		withEvent(inv, p.Name, "OutOfcpu", outOfCPU(p, 3000), i/10)
	}
	return inv
}

func TestFloodIsGrouped(t *testing.T) {
	explanations, err := Explain(flood(), lifecycle.New(), Query{})
	var got []string
	for _, e := range explanations {
		got = append(got, fmt.Sprint(len(e.Pods), " ", e.Owner, " ", e.Cause))
	}
	if want := "[4000 ReplicaSet/api BoundToRefuse 1000 ReplicaSet/web BoundToRefuse]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func BenchmarkFlood(b *testing.B) {
	alike, distinct := flood(), flood()
	distinct.Objects.Events = nil
	for i, p := range distinct.Objects.Pods[1:] {
		p.Status.Message = outOfCPU(p, int64(3001+i))
	}
	for name, inv := range map[string]*inventory.Inventory{"alike": alike, "distinct": distinct} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Explain(inv, lifecycle.New(), Query{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestFinishedInitContainerKeepsCPUs(t *testing.T) {
	exclusive := func(name string, cpus int64) v1.Container {
		amounts := cpu(cpus * 1000)
		amounts[v1.ResourceMemory] = resource.MustParse("1Mi")
		return v1.Container{Name: name, Resources: v1.ResourceRequirements{Requests: amounts, Limits: amounts}}
	}
	db := pod("db", 0, func(p *v1.Pod) {
		p.Spec.InitContainers, p.Spec.Containers[0] = []v1.Container{exclusive("setup", 2)}, exclusive("app", 1)
	})
	api := pod("api", 0, failed(reasonUnexpected, allocateFailed("not enough cpus available to satisfy request: requested=2, available=1")),
		func(p *v1.Pod) { p.Spec.Containers[0] = exclusive("app", 2) })
	inv := cluster(db, api)
	inv.Objects.Nodes[0].Status.Allocatable[v1.ResourceMemory] = resource.MustParse("1Gi")
	machine := &nodestate.Machine{NUMANodes: []nodestate.NUMANode{{Memory: 1 << 30}}}
	for id := range 4 {
		machine.CPUs = append(machine.CPUs, nodestate.CPU{ID: id, Core: id})
	}
	inv.Facts["node-a"] = nodestate.Facts{
		Machine: machine, Config: &nodestate.Config{CPUManagerPolicy: "static", ReservedSystemCPUs: "0"},
		Checkpoints: &nodestate.Checkpoints{Assignments: []nodestate.Assignment{
			{Pod: db.UID, Container: "setup", CPUs: []int{1, 2}}, {Pod: db.UID, Container: "app", CPUs: []int{1}},
		}},
	}
	expect(t, explainOne(t, inv, Query{}), StillHeld, Likely, "init container setup of shop/db keeps CPUs 2")
}
