package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

func TestCredentialsSuffice(t *testing.T) {
	l := lab.Begin(t, lab.Kubelet{Flags: stock.Flags, Config: allowSysctl})
	run(l, lab.Pod("resident", "cpu=12"))
	refused := l.Submit(lab.Pod("oversized", "cpu=6"))
	asUser := []string{"--kubeconfig", l.AddUser("on-call")}
	tuned := with(lab.Pod("tuned"), unsafeSysctl)

	for _, assumption := range wantAllAnswers(t, l, onNode, refused) {
		if strings.Contains(assumption, "refused") {
			t.Errorf("the kubelet's credentials were used beyond their rights: %s", assumption)
		}
	}
	if a := ask(t, l, onNode, "node"); !strings.Contains(a.Sources[0], "with the kubelet's credentials") {
		t.Error(a)
	}

	l.Grant("on-call", "deploy/rbac.yaml")
	if assumed := wantAllAnswers(t, l, asUser, refused); len(assumed) != 1 || !strings.Contains(assumed[0], "nodes/proxy") {
		t.Errorf("with the role, want only the kubelet's configuration to be assumed, got %q", assumed)
	}
	if p := l.Check(tuned, asUser...); p.Verdict == "admit" {
		t.Errorf("with the configuration unread, an unsafe sysctl gets %+v", p)
	}

	l.Grant("on-call", "deploy/rbac-node-proxy.yaml")
	if assumed := wantAllAnswers(t, l, asUser, refused); len(assumed) > 0 {
		t.Errorf("with both roles, assumed %q", assumed)
	}
	if err := l.Check(tuned, asUser...).Verify(l.AwaitVerdict(l.Create(tuned).Name)); err != nil {
		t.Error(err)
	}
}

func TestNamespaceRoleSuffices(t *testing.T) {
	l := lab.Begin(t, stock)
	run(l, lab.Pod("neighbour", "cpu=12"))
	refused := l.Submit(lab.Pod("own", "cpu=6"))
	asTenant := []string{"--kubeconfig", l.AddUser("tenant")}
	l.GrantIn(refused.Namespace, "tenant", "deploy/rbac-namespace.yaml")

	a := ask(t, l, asTenant, "explain", refused.Namespace+"/"+refused.Name)
	namesHolders := func(s statement) bool { return len(s.Holders) > 0 }
	if e := a.explained(t); a.status != 1 || e.Now.Verdict != "" || slices.ContainsFunc(e.Statements, namesHolders) {
		t.Errorf("want the rejection, and nothing about the node: %s", a)
	}
	// Only the Events of other namespaces are out of reach.
	if strings.Count(a.text, "there are no ") != strings.Count(a.text, "there are no events outside") {
		t.Errorf("the Role does not cover a read: %s", a)
	}
	if a := ask(t, l, asTenant, "explain", refused.Namespace+"/neighbour"); a.status != 0 {
		t.Errorf("a running pod gets status %d: %s", a.status, a)
	}
}

// wantAllAnswers runs every command on the input, and then on a snapshot of it.
// It returns what the snapshot, which reads the most, had to assume.
func wantAllAnswers(t *testing.T, l *lab.Lab, input []string, refused *v1.Pod) (assumptions []string) {
	t.Helper()
	saved, _ := l.Nodefit(append([]string{"snapshot"}, input...)...)
	resident := []share{{"default/resident", 12000}}
	for _, input := range [][]string{input, {"--state", save(t, saved)}} {
		if err := l.Check(lab.Pod("another", "cpu=6"), input...).Verify(refused); err != nil {
			t.Errorf("check %q: %v", input, err)
		}
		if a := ask(t, l, input, "node"); !slices.Equal(a.cpuHolders(), resident) || len(a.Nodes[0].Unreadable) > 0 {
			t.Errorf("node %q: %s", input, a)
		}
		a := ask(t, l, input, "preflight", "--taint", "team=a:NoExecute")
		if !maps.Equal(a.rejections(), map[string]string{"default/resident": "TaintToleration"}) {
			t.Errorf("preflight %q: %s", input, a)
		}
		a = ask(t, l, input, "explain", "default/"+refused.Name)
		if !slices.ContainsFunc(a.explained(t).Statements, func(s statement) bool { return slices.Equal(s.Holders, resident) }) {
			t.Errorf("explain %q: %s", input, a)
		}
	}

	var snapshot struct {
		Items []struct{ Assumptions []string }
	}
	if err := json.Unmarshal(saved, &snapshot); err != nil {
		t.Fatal(err)
	}
	for _, item := range snapshot.Items {
		assumptions = append(assumptions, item.Assumptions...)
	}
	return assumptions
}
