package host

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
)

const (
	header      = "kind: KubeletConfiguration\n"
	kubeadmFile = "var/lib/kubelet/config.yaml"
	etcdUID     = "0123456789abcdef0123456789abcdef"
)

type contents map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c contents) write(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range c {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o750))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	return root
}

func readRoot(t *testing.T, root string) *Host {
	t.Helper()
	h, err := Read(t.Context(), Options{Root: root})
	must(t, err)
	return h
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLayouts(t *testing.T) {
	const seven = header + "maxPods: 7"
	for name, c := range map[string]contents{
		"kubeadm": {kubeadmFile: header, "etc/kubernetes/kubelet.conf": "kind: Config",
			"var/lib/kubelet/kubeadm-flags.env": "KUBELET_KUBEADM_ARGS=\"--max-pods=7 --v=2\"\n# A=--max-pods=8"},
		"EKS":          {"etc/kubernetes/kubelet/config.json": header, "etc/kubernetes/kubelet/config.json.d/a/40.conf": seven, "etc/kubernetes/kubelet/config.json.d/z.bak": "x"},
		"Bottlerocket": {"etc/kubernetes/kubelet/config": seven},
		"GKE":          {"home/kubernetes/kubelet-config.yaml": header, "etc/default/kubelet": `KUBELET_OPTS="--max-pods 7"`},
		"k3s":          {"var/lib/rancher/k3s/agent/etc/kubelet.conf.d/00.conf": header, "etc/rancher/k3s/config.yaml": "kubelet-arg: [max-pods=7]"},
		"RKE2":         {"var/lib/rancher/rke2/agent/etc/kubelet.conf.d/00.conf": seven},
		"OpenShift": {"etc/kubernetes/kubelet.conf": header, "etc/node-sizing.env": "PODS=7",
			"etc/systemd/system/kubelet.service": "[Service]\nExecStart=/usr/bin/kubelet \\\n  --max-pods=${PODS}\n"},
		"Talos":   {"etc/kubernetes/kubelet.yaml": seven},
		"running": {kubeadmFile: header, "own.yaml": seven, "proc/12/cmdline": "/bin/kubelet\x00--config\x00/own.yaml\x00"},
	} {
		if facts := readRoot(t, c.write(t)).Facts; facts.Config == nil || facts.Config.MaxPods != 7 {
			t.Errorf("%s: %+v, %v", name, facts.Config, facts.Unreadable)
		}
	}
}

func TestNothingIsAssumedOfAnEmptyRoot(t *testing.T) {
	root := t.TempDir()
	equal(t, 6, len(readRoot(t, root).Facts.Unreadable))
	if _, err := Read(t.Context(), Options{Root: root, ConfigFile: filepath.Join(root, "gone.yaml")}); err == nil {
		t.Error("a missing file that the user named is no error")
	}
}

func TestLinksStayInsideTheRoot(t *testing.T) {
	root := contents{"real.yaml": header + "maxPods: 7", "var/lib/kubelet/x": ""}.write(t)
	must(t, os.Symlink("/../real.yaml", filepath.Join(root, kubeadmFile)))
	equal(t, 7, readRoot(t, root).Facts.Config.MaxPods)
}

func TestStaticPods(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: etcd}, spec: {containers: [{name: c, image: i}]}}"
	h := readRoot(t, contents{
		kubeadmFile: header + "staticPodPath: /m", "m/etcd.yaml": pod + "\n---\nnot: [yaml", "m/etcd.yaml.bak": pod, "m/.swap": "x", "m/prompt.yaml": "$ cat db.yaml\napiVersion: v1\nkind: Pod\n",
		"m/secret.yaml": "{apiVersion: v1, kind: Pod, spec: {containers: [{args: hunter2}]}}", "m/notes": "kind: [", "m/old/a": pod,
		"var/log/pods/default_etcd-n_" + etcdUID + "/c/0.log": "",
	}.write(t))
	pods, warnings := h.StaticPods("n", release.For("v1.37.2", nil))
	if len(pods) != 1 || pods[0].UID != etcdUID || len(warnings) != 4 || strings.Contains(fmt.Sprint(warnings), "hunter2") {
		t.Errorf("got %v, %q", pods, warnings)
	}
}

func TestStaticPodsFindTheirEntries(t *testing.T) {
	const manifest = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: c, image: i, resources: {limits: {cpu: 2}}}]}}"
	earlier := strings.Repeat("b", 32)
	for name, test := range map[string]struct {
		cpus  string
		more  contents
		found bool
	}{
		"no logs":                {cpus: "1-2", found: true},
		"logs of two versions":   {"1-2", contents{"var/log/pods/default_etcd-n_" + etcdUID + "/x": "", "var/log/pods/default_etcd-n_" + earlier + "/x": ""}, true},
		"another number of CPUs": {cpus: "1-3"},
		"another pod's logs":     {cpus: "1-2", more: contents{"var/log/pods/default_old-n_" + etcdUID + "/x": ""}},
		"a twin":                 {cpus: "1-2", more: contents{"m/twin.yaml": fmt.Sprintf(manifest, "twin")}},
	} {
		c := contents{
			kubeadmFile: header + "staticPodPath: /m", "m/etcd.yaml": fmt.Sprintf(manifest, "etcd"),
			kubeletDir + "cpu_manager_state": fmt.Sprintf(`{"policyName":"static","entries":{%q:{"c":%q}}}`, etcdUID, test.cpus),
		}
		maps.Copy(c, test.more)
		pods, _ := readRoot(t, c.write(t)).StaticPods("n", release.For("v1.37.2", nil))
		if found := pods[0].UID == etcdUID; found != test.found {
			t.Errorf("%s: the UID is %s", name, pods[0].UID)
		}
	}
}

func sysfs() contents {
	c := contents{
		"cpu/online": "0-2,4", "node/node0/meminfo": "Node 0 MemTotal: 4 kB", "node/node0/distance": "10",
		"node/node0/hugepages/hugepages-2048kB/nr_hugepages": "3",
		"cpu/cpu0/cache/index3/level":                        "3", "cpu/cpu0/cache/index3/id": "5", "cpu/cpu0/cache/index3/shared_cpu_map": "00,05",
		"cpu/cpu1/cache/index3/level": "3", "cpu/cpu1/cache/index3/id": "6", "cpu/cpu1/cache/index3/shared_cpu_map": "17",
	}
	for cpu, core := range map[string]string{"0": "8", "1": "9", "2": "8", "3": "7", "4": "9"} {
		c["node/node0/cpu"+cpu], c["cpu/cpu"+cpu+"/topology/core_id"], c["cpu/cpu"+cpu+"/topology/physical_package_id"] = "", core, "1"
	}
	rooted := contents{}
	for name, text := range c {
		rooted[systemDir+"/"+name] = text
	}
	return rooted
}

func TestMachine(t *testing.T) {
	root := sysfs().write(t)
	equal(t, &nodestate.Machine{
		CPUs: []nodestate.CPU{
			{ID: 0, Core: 0, Socket: 1, UncoreCache: 5}, {ID: 1, Core: 1, Socket: 1, UncoreCache: 1},
			{ID: 2, Core: 0, Socket: 1, UncoreCache: 5}, {ID: 4, Core: 1, Socket: 1, UncoreCache: 1},
		},
		NUMANodes: []nodestate.NUMANode{{Memory: 4096, Distances: []int{10}, HugePages: map[v1.ResourceName]int64{"hugepages-2Mi": 6 << 20}}},
	}, readRoot(t, root).Facts.Machine)
	must(t, os.RemoveAll(filepath.Join(root, nodeDir)))
	equal(t, []nodestate.NUMANode{{ID: 1}}, readRoot(t, root).Facts.Machine.NUMANodes)
}

func FuzzMachine(f *testing.F) {
	f.Add("0-2", "Node 0 MemTotal: 4 kB", "3")
	f.Fuzz(func(t *testing.T, online, meminfo, pages string) {
		c := sysfs()
		c[cpuDir+"/online"], c[nodeDir+"/node0/meminfo"], c[nodeDir+"/node0/hugepages/hugepages-2048kB/nr_hugepages"] = online, meminfo, pages
		if m, err := readMachine(tree(c.write(t))); err == nil && (m.NUMANodes[0].Memory < 0 || m.NUMANodes[0].HugePages["hugepages-2Mi"] < 0) {
			t.Errorf("negative memory: %+v", m)
		}
	})
}

func FuzzFlagLines(f *testing.F) {
	f.Add("N=2\nA=\"--max-pods $N --reserved-cpus=0-3 --reserved-memory=0:memory=1Gi --eviction-hard=memory.available<5%\"")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := kubeletconfig.WithoutFile().WithFlags(kubeletconfig.ParseFlags(flagWords(text))); err != nil && !strings.HasPrefix(err.Error(), "--") {
			t.Errorf("the error names no flag: %v", err)
		}
	})
}
