package source_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/internal/source/cluster/clustertest"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

const kubeletKubeconfig = "etc/kubernetes/kubelet.conf"

func TestWorkstation(t *testing.T) {
	s := clustertest.New(t)
	s.Bodies["/api/v1/nodes/node-a/proxy/configz"] = `{"kubeletconfig":{"maxPods":5}}`
	o := options(t)
	o.LocalRoot = hostRoot(t, "node-a")
	t.Setenv("KUBECONFIG", file(t, kubeconfig(s.URL, authorityOf(s), tokenUser)))
	inv := load(t, o)
	if usedCPU(inv, "node-a") != 3000 || maxPods(inv, "node-a") != 5 || !mentions(inv.Used, s.URL) || len(inv.Notes) != 1 || inv.Notes[0].Node != "node-b" {
		t.Errorf("got %+v", inv)
	}
}

func TestNamespace(t *testing.T) {
	config := file(t, kubeconfig("https://127.0.0.1:1", "", tokenUser))
	for want, args := range map[string][]string{"shop": nil, "other": {"-n", "other"}, "": {"--state", "x"}} {
		if o := options(t, append(args, "--kubeconfig", config)...); o.Namespace() != want {
			t.Errorf("%q: got %q", args, o.Namespace())
		}
	}
}

func TestTLSIsVerified(t *testing.T) {
	config := file(t, kubeconfig(clustertest.New(t).URL, "", tokenUser))
	if _, err := source.Load(t.Context(), options(t, "--kubeconfig", config)); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
	load(t, options(t, "--kubeconfig", config, "--insecure-skip-tls-verify"))
}

func TestRefusedPodsAreUnknown(t *testing.T) {
	s := clustertest.New(t)
	s.Fail = func(r *http.Request) int { return map[string]int{"/api/v1/pods": http.StatusForbidden}[r.URL.Path] }
	live := load(t, options(t, "--kubeconfig", file(t, kubeconfig(s.URL, authorityOf(s), tokenUser))))
	if !live.Notes.Has(note.PodsUnread) {
		t.Errorf("notes %q", live.Notes)
	}
	replayed := load(t, options(t, "--state", saved(t, live)))
	for _, facts := range []nodestate.Facts{live.Facts["node-a"], live.Facts["node-b"], replayed.Facts["node-b"]} {
		if !strings.Contains(facts.Unreadable[nodestate.SourcePods], "Forbidden") {
			t.Errorf("got %+v", facts)
		}
	}
}

func clientCertificate(t *testing.T, name string) string {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestKubeletCredentials(t *testing.T) {
	s, root := clustertest.New(t), hostRoot(t, "vm-17")
	put(t, root, "etc/kubernetes/pki/ca.crt", string(s.CA()))
	put(t, root, "etc/token", clustertest.Token)
	put(t, root, "var/lib/kubelet/2026.pem", clientCertificate(t, "system:node:node-a"))
	if err := os.Symlink("/var/lib/kubelet/2026.pem", filepath.Join(root, "etc/current.pem")); err != nil {
		t.Fatal(err)
	}
	put(t, root, kubeletKubeconfig, kubeconfig(s.URL, `,"certificate-authority":"pki/ca.crt"`,
		`"tokenFile":"/etc/token","client-certificate":"/etc/current.pem","client-key":"/etc/current.pem"`))

	found := options(t)
	found.LocalRoot = root
	for _, o := range []source.Options{found, options(t, "--host-root", root)} {
		if inv := load(t, o); inv.LocalNode != "node-a" || usedCPU(inv, "node-a") != 3250 || len(inv.Objects.Pods) != 3 || len(inv.Notes.Of(note.Hint, note.Gap)) > 0 {
			t.Errorf("got %+v", inv)
		}
	}
	if _, err := source.Load(t.Context(), options(t, "--host-root", root, "--node", "node-b")); err == nil {
		t.Error("the files of node-a were taken for node-b")
	}
}

func TestOwnCredentialsOnANode(t *testing.T) {
	s := clustertest.New(t)
	inv := load(t, options(t, "--host-root", hostRoot(t, "node-a"), "--node", "node-b", "--kubeconfig", file(t, kubeconfig(s.URL, authorityOf(s), tokenUser))))
	if usedCPU(inv, "node-a") != 3250 || usedCPU(inv, "node-b") != 1000 || !mentions(inv.Notes.Texts(), "not used for") {
		t.Errorf("got %+v", inv)
	}
}

func TestWithoutTheAPIServer(t *testing.T) {
	down, up := clustertest.New(t), clustertest.New(t)
	down.Close()
	trace := filepath.Join(t.TempDir(), "ran")
	program := fmt.Sprintf(`"exec":{"apiVersion":"client.authentication.k8s.io/v1","interactiveMode":"Never","command":"touch","args":[%q]}`, trace)
	for want, config := range map[string]string{
		"found no kubeconfig": "",
		"cannot read Node":    kubeconfig(down.URL, authorityOf(down), tokenUser),
		"chroot":              kubeconfig(up.URL, authorityOf(up), program),
	} {
		root := hostRoot(t, "node-a")
		if config != "" {
			put(t, root, kubeletKubeconfig, config)
		}
		inv := load(t, options(t, "--host-root", root))
		unreadable := inv.Facts["node-a"].Unreadable
		if unreadable[nodestate.SourceNode] == "" || unreadable[nodestate.SourcePods] == "" || usedCPU(inv, "node-a") != 250 || !mentions(inv.Notes.Texts(), want) {
			t.Errorf("%s: got %+v", want, inv)
		}
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("a program that the host names was run")
	}
}
