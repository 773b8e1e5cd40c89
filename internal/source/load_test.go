package source_test

import (
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/snapshot"
	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/internal/source/cluster/clustertest"
	"github.com/nodefit/nodefit/nodestate"
)

func saved(t *testing.T, inv *inventory.Inventory) string {
	t.Helper()
	var text strings.Builder
	if err := snapshot.Write(&text, inv); err != nil {
		t.Fatal(err)
	}
	return file(t, text.String())
}

func TestBadInput(t *testing.T) {
	two := state(t, "node-a", "node-b")
	for want, args := range map[string][]string{
		"--kubelet-version":   {"--state", two, "--kubelet-version", "newest"},
		"--feature-gates":     {"--state", two, "--feature-gates", "A=maybe"},
		"--cpu-partitioning":  {"--state", two, "--cpu-partitioning=Some"},
		"add --host-root":     {"--state", two, "--kubelet-root-dir", "/k"},
		"missing.yaml":        {"--state", two, "--kubelet-config", t.TempDir() + "/missing.yaml"},
		"none of the 2 Nodes": {"--state", two, "--host-root", hostRoot(t, "other")},
		"kubectl get nodes":   {"--state", file(t, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a"}}`)},
		"found no kubeconfig": {},
		"kubeconfig: ":        {"--kubeconfig", file(t, "[")},
	} {
		if _, err := source.Load(t.Context(), options(t, args...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func TestNodeOptional(t *testing.T) {
	o := options(t)
	o.NodeOptional = true
	if inv := load(t, o); len(inv.Objects.Nodes)+len(inv.Notes.Texts()) > 0 {
		t.Errorf("got %+v", inv)
	}
}

func TestStateReadsNothingLocal(t *testing.T) {
	o := options(t, "--state", state(t, "node-a"))
	o.LocalRoot = hostRoot(t, "node-a")
	if inv := load(t, o); len(inv.Facts)+len(inv.Used) > 0 {
		t.Errorf("got %+v", inv)
	}
}

func TestNodeWithoutPods(t *testing.T) {
	inv := load(t, options(t, "--state", file(t, nodeJSON("node-a"))))
	if !mentions(inv.NotesOn("node-a").Texts(), "no pods") || inv.HasAllPods("node-a") {
		t.Errorf("a dump: notes %q", inv.NotesOn("node-a"))
	}
	empty := &inventory.Inventory{Objects: &objects.Set{Nodes: []*v1.Node{clustertest.Node("node-a")}}}
	if inv = load(t, options(t, "--state", saved(t, empty))); inv.NotesOn("node-a") != nil {
		t.Errorf("a snapshot: notes %q", inv.NotesOn("node-a"))
	}
}

func TestOverrides(t *testing.T) {
	config := file(t, kubeletConfig+"maxPods: 9\nfeatureGates: {A: true, NodeSwap: true}\n")
	args := []string{"--state", state(t, "node-a", "node-b"), "--kubelet-config", config, "--feature-gates", "NodeSwap=false", "--kubelet-version", "v1.35.1", "--cpu-partitioning"}
	inv := load(t, options(t, args...))
	if f := inv.FactsOf("node-b"); maxPods(inv, "node-b") != 9 || !f.FeatureGates["A"] || f.FeatureGates["NodeSwap"] || f.KubeletVersion != "v1.35.1" || !f.Partitioned {
		t.Errorf("got %+v", f)
	}
	if inv = load(t, options(t, append(args, "--node", "node-a")...)); maxPods(inv, "node-a") != 9 || maxPods(inv, "node-b") != 0 {
		t.Errorf("with --node: %+v", inv.Facts)
	}
}

func TestPartitioning(t *testing.T) {
	pinned := hostRoot(t, "node-a")
	put(t, pinned, "etc/kubernetes/openshift-workload-pinning", "")
	infrastructure := file(t, `{"apiVersion":"config.openshift.io/v1","kind":"Infrastructure","metadata":{"name":"cluster"},"status":{"cpuPartitioning":"AllNodes"}}`)
	for _, args := range [][]string{{"--host-root", pinned}, {"--state", infrastructure}} {
		args = append(args, "--state", state(t, "node-a"))
		on, off := load(t, options(t, args...)), load(t, options(t, append(args, "--cpu-partitioning=None")...))
		if !on.FactsOf("node-a").Partitioned || off.FactsOf("node-a").Partitioned {
			t.Errorf("%q: %+v, and with None %+v", args, on.FactsOf("node-a"), off.FactsOf("node-a"))
		}
	}
}

func TestHostFilesGoToTheirNode(t *testing.T) {
	for _, c := range []struct {
		hostname, flag string
		nodes          []string
		want           string
		warns          bool
	}{
		{"b", "", []string{"a", "b"}, "b", false},
		{"b", "a", []string{"a", "b"}, "b", true},
		{"b", "", []string{"a.internal", "b.internal"}, "b.internal", false},
		{"vm", "b", []string{"a", "b"}, "b", false},
		{"vm", "", []string{"a"}, "a", true},
	} {
		inv := load(t, options(t, "--state", state(t, c.nodes...), "--host-root", hostRoot(t, c.hostname), "--node", c.flag))
		if len(inv.Facts) != 1 || maxPods(inv, c.want) != 7 || inv.Facts[c.want].StaticPods[0].Name != "etcd-"+c.want || (len(inv.Notes.Texts()) > 0) != c.warns {
			t.Errorf("%+v: went to %q with warnings %q", c, inv.LocalNode, inv.Notes.Texts())
		}
	}
}

func TestHostOnlySnapshotWithRecords(t *testing.T) {
	root := hostRoot(t, "node-a")
	var record strings.Builder
	err := snapshot.WriteRejection(&record, inventory.Rejection{
		Time: time.Unix(1, 0), Pod: &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "api"}}, Reason: "OutOfcpu",
		State: nodestate.Verbatim(clustertest.Node("node-a"), nil, nodestate.Facts{}),
	})
	if err != nil {
		t.Fatal(err)
	}
	put(t, root, "var/lib/kubelet/nodefit/rejections/1.json", record.String()[:100])
	put(t, root, "var/lib/kubelet/nodefit/rejections/2.json", record.String())

	o := options(t, "--host-root", root)
	o.HostOnly = true
	inv := load(t, options(t, "--state", saved(t, load(t, o)), "--state", state(t, "node-a", "node-b")))
	if usedCPU(inv, "node-a") != 1250 || maxPods(inv, "node-a") != 7 || len(inv.Rejections) != 1 || !mentions(inv.Notes.Texts(), "1.json") {
		t.Errorf("got %+v", inv)
	}
}

func TestLatestRecordIsTheLastWritten(t *testing.T) {
	folder := t.TempDir()
	for name, year := range map[string]int{"000001-0a0a0a0a_ahead.json": 2031, "000002-0b0b0b0b_right.json": 2026} {
		var record strings.Builder
		err := snapshot.WriteRejection(&record, inventory.Rejection{
			Time: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), Pod: &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "api"}}, Reason: "OutOfcpu",
			State: nodestate.Verbatim(clustertest.Node("node-a"), nil, nodestate.Facts{Config: &nodestate.Config{MaxPods: int32(year)}}),
		})
		if err != nil {
			t.Fatal(err)
		}
		put(t, folder, name, record.String())
	}
	if got := maxPods(load(t, options(t, "--state", folder)), "node-a"); got != 2026 {
		t.Errorf("the state is that of %d", got)
	}
}
