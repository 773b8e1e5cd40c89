package source_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/internal/source/cluster/clustertest"
	"github.com/nodefit/nodefit/nodestate"
)

// options parses flags, and hides this machine's kubelet and kubeconfig.
func options(t *testing.T, args ...string) source.Options {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	o := source.Options{LocalRoot: t.TempDir()}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	o.AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return o
}

func load(t *testing.T, o source.Options) *inventory.Inventory {
	t.Helper()
	inv, err := source.Load(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func put(t *testing.T, root, name, content string) string {
	t.Helper()
	file := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func file(t *testing.T, content string) string { return put(t, t.TempDir(), "file.yaml", content) }

// state has a pod of one CPU on the first of the nodes.
func state(t *testing.T, nodes ...string) string {
	text := fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"db"},"status":{"phase":"Running"},
		"spec":{"nodeName":%q,"containers":[{"name":"c","resources":{"requests":{"cpu":"1"}}}]}}`, nodes[0])
	for _, name := range nodes {
		text += "\n" + nodeJSON(name)
	}
	return file(t, text)
}

func nodeJSON(name string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":%q},"status":{"allocatable":{"cpu":"8"}}}`, name)
}

const kubeletConfig = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nstaticPodPath: /etc/kubernetes/manifests\n"

// hostRoot has a running kubelet with maxPods 7 and a static pod of 250m.
func hostRoot(t *testing.T, hostname string) string {
	root := t.TempDir()
	put(t, root, "proc/sys/kernel/hostname", hostname)
	put(t, root, "proc/7/cmdline", "/usr/bin/kubelet\x00--config=/var/lib/kubelet/config.yaml\x00--kubeconfig=/etc/kubernetes/kubelet.conf")
	put(t, root, "var/lib/kubelet/config.yaml", kubeletConfig+"maxPods: 7\n")
	put(t, root, "etc/kubernetes/manifests/etcd.yaml", `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"etcd"},
		"spec":{"containers":[{"name":"c","image":"etcd","resources":{"requests":{"cpu":"250m"}}}]}}`)
	return root
}

func kubeconfig(server, authority, user string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"c",
		"contexts":[{"name":"c","context":{"cluster":"c","user":"u","namespace":"shop"}}],
		"clusters":[{"name":"c","cluster":{"server":%q%s}}],"users":[{"name":"u","user":{%s}}]}`, server, authority, user)
}

const tokenUser = `"token":"` + clustertest.Token + `"`

func authorityOf(s *clustertest.Server) string {
	return fmt.Sprintf(`,"certificate-authority-data":%q`, base64.StdEncoding.EncodeToString(s.CA()))
}

func usedCPU(inv *inventory.Inventory, node string) int64 {
	return nodestate.New(inv.Node(node), inv.PodsByNode()[node], inv.FactsOf(node)).Used(v1.ResourceCPU)
}

func maxPods(inv *inventory.Inventory, node string) int32 {
	if config := inv.Facts[node].Config; config != nil {
		return config.MaxPods
	}
	return 0
}

func mentions(texts []string, part string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
}
