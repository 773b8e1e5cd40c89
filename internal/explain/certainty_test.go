package explain

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/nodestate"
)

func selects(zone string) trait {
	return func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{"zone": zone} }
}

func inZone(inv *inventory.Inventory, zone string) *inventory.Inventory {
	inv.Objects.Nodes[0].Labels = map[string]string{"zone": zone}
	return inv
}

func withStart(inv *inventory.Inventory, offset int) *inventory.Inventory {
	inv.Objects.Events = append(inv.Objects.Events, &v1.Event{
		InvolvedObject: v1.ObjectReference{Kind: "Node", Name: "node-a"},
		Reason:         eventStarting, Message: "Starting kubelet.", LastTimestamp: second(offset),
	})
	return inv
}

func TestTimeSinceKubeletStart(t *testing.T) {
	started := func(traits ...trait) *inventory.Inventory {
		return withStart(cluster(pod("api", 0, append(traits, selects("a"), failed("NodeAffinity", ""))...)), -10)
	}
	ran := func(p *v1.Pod) { p.Status.ContainerStatuses = []v1.ContainerStatus{{ContainerID: "c://1"}} }
	for name, c := range map[string]struct {
		inv  *inventory.Inventory
		want string
	}{
		"refused much later":     {withEvent(started(ran), "api", "NodeAffinity", "", 2400), ""},
		"ran for who knows long": {started(ran), ""},
		"second start":           {withStart(withEvent(started(ran), "api", "NodeAffinity", "", 2400), 2397), "proved: it was refused 3s after the kubelet started"},
		"start time only":        {started(), "likely: by its start time, it was refused 10s after the kubelet started"},
	} {
		got := ""
		for line := range strings.Lines(transcript(explainOne(t, c.inv, Query{}))) {
			if strings.Contains(line, "after the kubelet started") {
				got = strings.TrimSpace(line)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGuessesProveNothing(t *testing.T) {
	message := parse("Node didn't have enough resource: cpu, requested: 1000, used: 1500, capacity: 2000")
	const change = ": allocatable cpu was 2"
	onNode := cluster(pod("db", 1500))
	onNode.LocalNode = "node-a"
	expect(t, explainOne(t, onNode, Query{Text: message}), NodeChanged, Likely, "likely"+change)
	expect(t, explainOne(t, cluster(pod("db", 1500)), Query{Text: message, Node: "node-a"}), NodeChanged, Proved, "proved"+change)

	inv := record(cluster(), pod("api", 2000), pod("old", 3000))
	expect(t, explainOne(t, inv, Query{Text: parse(inv.Rejections[0].Message)}), StillHeld, Likely, "proved: cpu: asks 2")
}

func TestMatchingNowMayBeAStaleCopy(t *testing.T) {
	inv := inZone(cluster(pod("api", 0, selects("a"), failed("NodeAffinity", ""))), "a")
	expect(t, explainOne(t, inv, Query{}), NodeChanged, Likely, "copy was stale")
}

func TestLaterNamesakeIsNotJudged(t *testing.T) {
	const undated = "Name: db-0\nNamespace: shop\nNode: node-a/\nReason: NodeAffinity\n"
	const dated = undated + "Start Time: Thu, 01 Jan 2026 10:00:00 +0000\n"
	for name, c := range map[string]struct {
		text  string
		later *v1.Pod
	}{
		"running":           {dated, pod("db-0", 0, selects("b"), came(600))},
		"no time":           {undated, pod("db-0", 0, selects("b"), came(600))},
		"finished":          {undated, pod("db-0", 0, selects("b"), came(600), ended(700))},
		"refused otherwise": {dated, pod("db-0", 0, selects("b"), failed("NodePorts", ""), came(600))},
	} {
		t.Run(name, func(t *testing.T) {
			inv := withEvent(inZone(cluster(c.later), "b"), "db-0", eventStarted, "", 601)
			expect(t, explainOne(t, inv, Query{Text: parse(c.text)}), Mismatch, Proved, "its spec is not used")
		})
	}
	// A state from before the refusal has the very pod.
	inv := inZone(cluster(pod("db-0", 0, selects("a"))), "b")
	expect(t, explainOne(t, inv, Query{Text: parse(dated)}), Mismatch, Proved, "wants zone=a")
}

func TestUnknownHolderPromisesNoRetry(t *testing.T) {
	for name, api := range map[string]*v1.Pod{
		"cpu":             pod("api", 1000, rejected(4000)),
		"port":            pod("api", 0, hostPort, failed("NodePorts", "")),
		"after a restart": pod("api", 1000, rejected(4000), func(p *v1.Pod) { p.Status.ContainerStatuses = []v1.ContainerStatus{{ContainerID: "c://1"}} }),
	} {
		inv := cluster(pod("db", 1000), api)
		inv.Facts["node-a"] = nodestate.Facts{Checkpoints: &nodestate.Checkpoints{}}
		if e := explainOne(t, inv, Query{}); e.Retry.Answer != Maybe {
			t.Errorf("%s: retry %v", name, e.Retry)
		}
	}
}

func TestPlacementWithoutEvents(t *testing.T) {
	for name, c := range map[string]struct {
		template *v1.PodSpec
		cause    Cause
		loop     Answer
	}{
		"no template":      {nil, NoRoom, Maybe},
		"names no node":    {&v1.PodSpec{}, NoRoom, No},
		"names this node":  {&v1.PodSpec{NodeName: "node-a"}, BoundToRefuse, Yes},
		"names other node": {&v1.PodSpec{NodeName: "node-b"}, NoRoom, No},
	} {
		inv := cluster(pod("db", 3000), pod("api", 2000, rejected(3000), ownedBy("ReplicaSet", "api")))
		if c.template != nil {
			set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api"}}
			set.Spec.Template.Spec = *c.template
			inv.Objects.ReplicaSets = append(inv.Objects.ReplicaSets, set)
		}
		e := explainOne(t, inv, Query{})
		asks := strings.Contains(strings.Join(e.Fetch, "\n"), "kubectl get -n shop ReplicaSet/api")
		if e.Cause != c.cause || e.Loop.Answer != c.loop || asks != (c.template == nil) {
			t.Errorf("%s: cause %s, loop %v, fetch %q", name, e.Cause, e.Loop, e.Fetch)
		}
	}
}

func TestTolerationProvesNoEarlierPressure(t *testing.T) {
	pressure := func(status v1.ConditionStatus, since metav1.Time) []v1.NodeCondition {
		return []v1.NodeCondition{{Type: v1.NodeDiskPressure, Status: status, LastTransitionTime: since}}
	}
	for name, c := range map[string]struct {
		conditions []v1.NodeCondition
		want       Certainty
	}{
		"no condition": {nil, Likely},
		"undated":      {pressure(v1.ConditionTrue, metav1.Time{}), Likely},
		"began later":  {pressure(v1.ConditionTrue, second(0)), Likely},
		"over":         {pressure(v1.ConditionFalse, second(-60)), Likely},
		"began before": {pressure(v1.ConditionTrue, second(-60)), Proved},
	} {
		t.Run(name, func(t *testing.T) {
			api := pod("api", 0, failed(reasonEvicted, rejectedPrefix+"The node had condition: [DiskPressure]. "))
			api.Spec.Tolerations = []v1.Toleration{{Operator: v1.TolerationOpExists}}
			inv := cluster(api)
			inv.Objects.Nodes[0].Status.Conditions = c.conditions
			expect(t, explainOne(t, inv, Query{}), BoundToRefuse, c.want, "catch-all toleration")
		})
	}
}

func TestTextIsTiedOnlyByEvidence(t *testing.T) {
	const affinity = "Predicate NodeAffinity failed"
	otherFigures := strings.Replace(shortOfCPU, "3000", "2500", 1)
	for name, c := range map[string]struct {
		text  string
		named bool
		want  string
	}{
		"same figures":                   {shortOfCPU, false, "shop/api on node-a"},
		"common words":                   {affinity, false, " on "},
		"common words, chosen state":     {affinity, true, "shop/web on node-a"},
		"reason alone":                   {"OutOfcpu", false, " on "},
		"same capacity":                  {otherFigures, false, " on "},
		"same capacity, chosen state":    {otherFigures, true, " on node-a"},
		"another capacity, chosen state": {strings.Replace(shortOfCPU, "4000", "4500", 1), true, " on "},
		"same name and reason":           {"api 0/1 OutOfcpu 0 1m", false, "shop/api on node-a"},
		"same name alone":                {"new 0/1 OutOfcpu 0 1m", true, "new on "},
		"same name on another node":      {"Name: api\nNode: far/\nReason: OutOfcpu", true, "api on far"},
	} {
		pending := pod("new", 0, func(p *v1.Pod) { p.Status = v1.PodStatus{Phase: v1.PodPending} })
		inv := cluster(pod("db", 3000), pod("api", 2000, rejected(3000)), pod("web", 0, failed("NodeAffinity", affinity)), pending)
		if e := explainOne(t, inv, Query{Text: parse(c.text), InputNamed: c.named}); e.Pod+" on "+e.Node != c.want {
			t.Errorf("%s: got %s on %s, want %s", name, e.Pod, e.Node, c.want)
		}
	}
}

func TestStartOfAnotherNodeIsNoLead(t *testing.T) {
	log := parse(`{"timestamp":"2026-01-01T10:00:00Z","log":"Predicate NodeAffinity failed"}`)
	expect(t, explainOne(t, withStart(cluster(), -5), Query{Text: log}), Mismatch, Proved, "did not match")
}

func TestMissingPodsPromiseNothing(t *testing.T) {
	partial := func(api *v1.Pod) Explanation {
		inv := cluster(pod("db", 1000), api)
		inv.MarkUnreadable("node-a", nodestate.SourcePods, "forbidden")
		return explainOne(t, inv, Query{})
	}
	if e := partial(pod("api", 2000, rejected(3000))); e.Retry.Answer != Maybe || strings.Contains(transcript(e), "add up") {
		t.Errorf("retry %v after:\n%s", e.Retry, transcript(e))
	}
	// No other pod has a say in this.
	if e := partial(pod("api", 0, selects("a"), failed("NodeAffinity", ""))); e.Retry.Answer != No {
		t.Errorf("retry %v", e.Retry)
	}
}
