package explain

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/lifecycle"
)

const shortOfCPU = "Node didn't have enough resource: cpu, requested: 2000, used: 3000, capacity: 4000"

// pastes map text to "pod|node|reason|used" for each refusal in it.
var pastes = map[string]struct {
	text string
	want []string
}{
	"bare":        {shortOfCPU, []string{"||OutOfcpu|3000"}},
	"bare reason": {" Topology Affinity Error\n", []string{"||TopologyAffinityError|"}},
	"wrapped":     {"Pod was rejected: Node didn’t have enough resource: cpu,\nrequested: 2000, used: 3000,\ncapacity: 4000", []string{"||OutOfcpu|3000"}},
	"YAML status": {`status:
  message: 'Pod was rejected: Node didn''t have enough resource: cpu, requested:
    2000, used: 3000, capacity: 4000'
  phase: Failed
  reason: OutOfcpu`, []string{"||OutOfcpu|3000"}},
	"JSON status": {`  "message": "Pod forbidden sysctl: \"a.b\" not allowlisted",` + "\n" + `  "reason": "SysctlForbidden"`, []string{"||SysctlForbidden|"}},
	"describe": {`Name:         api
Namespace:    shop
Node:         node-a/10.0.0.1
Status:       Failed
Reason:       OutOfcpu
Message:      Pod was rejected: ` + shortOfCPU + `
Containers:
  app:
    State:   Terminated
      Reason:  Error

Name:         db
Namespace:    shop
Node:         node-b/
Status:       Running
Events:
  Type     Reason     Age               From             Message
  Warning  NodePorts  5s (x2 over 9s)   kubelet, node-b  Predicate NodePorts failed`, []string{"shop/api|node-a|OutOfcpu|3000", "shop/db|node-b|NodePorts|"}},
	"events": {`NAMESPACE  LAST SEEN  TYPE     REASON            OBJECT   MESSAGE
shop       2m         Warning  FailedScheduling  pod/web  0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.
shop       61s        Warning  OutOfcpu          pod/api  ` + shortOfCPU + `
9s (x3 over 1m)   Warning   Evicted   Pod/job   The node had condition: [DiskPressure].
default    5s         Normal   Shutdown          node/node-a  Shutdown manager detected shutdown event`, []string{"shop/api||OutOfcpu|3000", "job||Evicted|"}},
	"resize event": {`5s  Warning  ResizeDeferred  pod/api  Pod resize OutOfcpu: {"containers":[],"generation":2,"error":"` + shortOfCPU + `"}`, []string{"api||OutOfcpu|3000"}},
	"pods": {`NAMESPACE   NAME   READY   STATUS     RESTARTS     AGE   IP       NODE
shop        api    0/1     OutOfcpu   1 (2m ago)   5m    <none>   node-a
shop        db     1/1     Running    0            5m    <none>   node-a`, []string{"shop/api|node-a|OutOfcpu|"}},
	"klog": {`Jan 01 10:00:00 node-a kubelet[7]: I0101 10:00:00.000001       7 allocation_manager.go:660] "Pod admission denied" podUID="u" pod="shop/api" reason="OutOfcpu" message="` + shortOfCPU + `" operation="add"
I0101 10:00:01.000001       7 eviction_manager.go:1] "Failed to admit pod to node" pod="shop/web" nodeCondition=["DiskPressure"]`,
		[]string{"shop/api|node-a|OutOfcpu|3000", "shop/web||Evicted|"}},
	"old klog":          {`I0101 10:00:00.000001 7 predicate.go:1] Predicate failed on Pod: api_shop(1-2), for reason: Predicate MatchNodeSelector failed`, []string{"shop/api||NodeAffinity|"}},
	"JSON log":          {`{"ts":1767261600000.5,"msg":"Predicate failed on Pod","v":2,"pod":{"name":"api","namespace":"shop"},"err":"` + shortOfCPU + `"}`, []string{"shop/api||OutOfcpu|3000"}},
	"journal as JSON":   {`{"_HOSTNAME":"node-a","MESSAGE":"I0101 10:00:00.1 7 a.go:1] \"Pod admission denied\" pod=\"shop/api\" reason=\"Custom\" message=\"no\""}`, []string{"shop/api|node-a|Custom|"}},
	"indented describe": {"    Name: api\n    Reason: OutOfcpu\n    Volumes:\n      Name: config", []string{"api||OutOfcpu|"}},
	"custom columns":    {"NAME   NODE     REASON\napi    node-a   OutOfcpu\ndb     node-a   <none>", []string{"api|node-a|OutOfcpu|"}},
	"alert":             {"FIRING pod=shop/api " + shortOfCPU, []string{"shop/api||OutOfcpu|3000"}},
	"cut YAML": {`metadata:
  labels:
    name: other
  name: api
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    name: api-7d9c
spec:
  nodeName: node-a
...
  reason: OutOfcpu
apiVersion: v1
kind: Event
metadata:
  name: web.17c
reason: NodePorts`, []string{"shop/api|node-a|OutOfcpu|", "||NodePorts|"}},
	"cut JSON": {"{\n  \"metadata\": {\n    \"name\": \"api\"\n  },\n  \"status\": {\n    \"reason\": \"OutOfcpu\",", []string{"api||OutOfcpu|"}},
	"exported array": {`[
  {
    "jsonPayload": {
      "MESSAGE": "I0101 10:00:00.1 7 a.go:1] \"Pod admission denied\" pod=\"shop/api\" reason=\"NodePorts\"",
      "_HOSTNAME": "node-a"
    },
    "timestamp": "2026-01-01T10:00:00Z"
  },
  {
    "textPayload": "all is well"
  }
]`, []string{"shop/api|node-a|NodePorts|"}},
	"exported in one line": {`{"events":[{"timestamp":1767261600000,"message":"` + shortOfCPU + `"}]}`, []string{"||OutOfcpu|3000"}},
	"exported Event":       {`{"event":{"involvedObject":{"kind":"Pod","namespace":"shop","name":"api"},"reason":"NodePorts","source":{"host":"node-a"}}}`, []string{"shop/api|node-a|NodePorts|"}},
	"nothing":              {"NAME READY STATUS\napi 1/1 Running\nReason: Completed\nI0101 10:00:00.1 7 a.go:1] \"Started kubelet\"", nil},
}

func TestParse(t *testing.T) {
	for name, paste := range pastes {
		var got []string
		for _, s := range parse(paste.text).sightings {
			used := ""
			if s.refusal.Figures.Used != nil {
				used = fmt.Sprint(*s.refusal.Figures.Used)
			}
			got = append(got, strings.Join([]string{s.pod.String(), s.node, s.refusal.Reason, used}, "|"))
		}
		if diff := cmp.Diff(paste.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// FuzzParse checks that whatever is recognised can be explained, with and
// without a state, and that a cause never goes without a statement behind it.
func FuzzParse(f *testing.F) {
	for _, paste := range pastes {
		f.Add(paste.text)
	}
	for _, known := range knownMessages {
		f.Add(known.message)
	}
	states := []*inventory.Inventory{{Objects: &objects.Set{}}, cluster(pod("db", 1000), pod("api", 2000, rejected(3000)), pod("job", 2000, ended(-1)))}
	f.Fuzz(func(t *testing.T, input string) {
		text := new(Text)
		if text.Read(strings.NewReader(input), nil) != nil || text.Empty() {
			return
		}
		for _, inv := range states {
			explanations, err := Explain(inv, lifecycle.New(), Query{Text: text})
			if err != nil || len(explanations) == 0 {
				t.Fatalf("%d explanations, error %v", len(explanations), err)
			}
			for _, e := range explanations {
				if len(e.Statements) == 0 || (e.Cause == NotEstablished) != (e.Certainty == Unknown) {
					t.Errorf("unfounded: %+v", e)
				}
			}
		}
	})
}

func TestReasonApartFromItsMessage(t *testing.T) {
	status := "  - reason: PodFailed\n  message: " + shortOfCPU + "\n  reason: OutOfcpu"
	if e := explainOne(t, &inventory.Inventory{Objects: &objects.Set{}}, Query{Text: parse(status)}); e.Refusal.Message != shortOfCPU {
		t.Errorf("message %q", e.Refusal.Message)
	}
}

func TestOnlyTheMessageIsQuoted(t *testing.T) {
	const secret = "$ kubectl --token=s3cret get pods"
	texts := []string{"Pod was rejected: in unknown words\n" + secret, "The node was low on resource: memory. " + secret,
		`{"message":"Cannot enforce AppArmor: no","reason":"AppArmor","other":"s3cret"}`}
	for _, known := range knownMessages {
		texts = append(texts, secret+"\n"+known.message+"\n"+secret)
	}
	for _, text := range texts {
		for _, s := range parse(text).sightings {
			if strings.Contains(s.refusal.Message, "s3cret") {
				t.Errorf("quoted %q", s.refusal.Message)
			}
		}
	}
}

// repeating is an endless text.
type repeating string

func (r repeating) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], r)
	}
	return n, nil
}

func TestEndlessText(t *testing.T) {
	for want, text := range map[string]io.Reader{
		"a line is longer":    repeating(strings.Repeat("\x00", 64)),
		"refusals and events": repeating("OutOfcpu\n"),
	} {
		if err := new(Text).Read(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	nearlyFull := Text{bytes: maxTextBytes - 1<<20}
	if err := nearlyFull.Read(repeating("\n"), nil); err == nil || !strings.Contains(err.Error(), "the text is larger") {
		t.Errorf("blank lines: got %v", err)
	}
}

func TestSnapshotsKeepTheMessagesThatAreRead(t *testing.T) {
	reasons := []string{eventScheduled, eventUnschedulable, "ResizeDeferred", "ResizeInfeasible"}
	for _, s := range spellings {
		if s.kind != KindShutdownKill && s.kind != KindResizeInfeasible { // no Event has their reasons
			reasons = append(reasons, s.reason)
		}
	}
	for old := range oldReasons {
		reasons = append(reasons, old)
	}
	for _, reason := range reasons {
		if !objects.KeepsMessage(&v1.Event{InvolvedObject: v1.ObjectReference{Kind: "Pod"}, Reason: reason}) {
			t.Errorf("the message of %s is dropped", reason)
		}
	}
}
