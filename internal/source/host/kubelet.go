package host

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/note"
)

// kubelet is how a kubelet was started, or would be.
type kubelet struct {
	flags                 kubeletconfig.Flags
	configFile, configDir string
	kubeconfig            string
	// found is false if neither a process nor a known layout is there.
	found bool
	// err says why the flags are not known in full.
	err error
}

// layout is where a distribution keeps the kubelet's files.
type layout struct {
	configFile, configDir, kubeconfig string
	// flagFiles are environment files and systemd units, in order of precedence.
	flagFiles []string
	// rancherFile is the configuration of k3s or RKE2.
	rancherFile string
}

// layouts has kubeadm's last, because other distributions leave files there too.
var layouts = []layout{
	{configFile: "/etc/kubernetes/kubelet/config.json", configDir: "/etc/kubernetes/kubelet/config.json.d", // EKS
		kubeconfig: "/var/lib/kubelet/kubeconfig", flagFiles: []string{"/etc/eks/kubelet/environment"}},
	{configFile: "/etc/kubernetes/kubelet/config", // Bottlerocket
		kubeconfig: "/etc/kubernetes/kubelet/kubeconfig", flagFiles: []string{"/etc/kubernetes/kubelet/env"}},
	{configFile: "/home/kubernetes/kubelet-config.yaml", // GKE
		kubeconfig: "/var/lib/kubelet/kubeconfig", flagFiles: []string{"/etc/default/kubelet"}},
	rancher("k3s"),
	rancher("rke2"),
	{configFile: "/etc/kubernetes/kubelet.conf", configDir: "/etc/openshift/kubelet.conf.d", // OpenShift
		kubeconfig: "/var/lib/kubelet/kubeconfig", flagFiles: []string{"/etc/node-sizing.env", "/etc/systemd/system/kubelet.service"}},
	{configFile: "/etc/kubernetes/kubelet.yaml", kubeconfig: "/etc/kubernetes/kubeconfig-kubelet"}, // Talos
	{configFile: "/var/lib/kubelet/config.yaml", kubeconfig: "/etc/kubernetes/kubelet.conf", // kubeadm
		flagFiles: []string{"/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet"}},
}

func rancher(product string) layout {
	agent := "/var/lib/rancher/" + product + "/agent"
	return layout{configDir: agent + "/etc/kubelet.conf.d", kubeconfig: agent + "/kubelet.kubeconfig", rancherFile: "/etc/rancher/" + product + "/config.yaml"}
}

// Running reports whether a process named kubelet shows under root.
func Running(root string) bool {
	t, err := openTree(root)
	return err == nil && len(commandLines(t)) > 0
}

func (h *Host) findKubelet() kubelet {
	if lines := commandLines(h.root); len(lines) > 0 {
		h.Used = append(h.Used, "the running kubelet's flags")
		k := kubelet{found: true}.with(lines[0])
		if slices.ContainsFunc(lines, func(line []string) bool { return !slices.Equal(line, lines[0]) }) {
			h.Notes.Add(note.Newf(note.OtherHost, "%d kubelets are running, and the flags are those of the one with the lowest process ID", len(lines)))
		}
		return k
	}
	for _, l := range layouts {
		if l.presentIn(h.root) {
			k := kubelet{found: true, configFile: l.configFile, kubeconfig: l.kubeconfig}
			if _, err := h.root.stat(l.configDir); l.configDir != "" && !absent(err) {
				k.configDir = l.configDir
			}
			var args []string
			args, k.err = l.arguments(h.root)
			return k.with(args)
		}
	}
	return kubelet{}
}

func (k kubelet) with(args []string) kubelet {
	k.flags = kubeletconfig.ParseFlags(args)
	k.configFile = cmp.Or(k.flags.Last("config"), k.configFile)
	k.configDir = cmp.Or(k.flags.Last("config-dir"), k.configDir)
	k.kubeconfig = cmp.Or(k.flags.Last("kubeconfig"), k.kubeconfig)
	return k
}

// enforcesWorkloadCapacity reads a patched kubelet's own flags.
func (k kubelet) enforcesWorkloadCapacity() bool {
	_, given := k.flags["enforce-workload-capacity"]
	on, _ := strconv.ParseBool(cmp.Or(k.flags.Last("enforce-workload-capacity"), "true"))
	return given && on && cmp.Or(k.flags.Last("nodefit-mode"), "enforce") == "enforce"
}

// commandLines returns the arguments of each kubelet, by process ID.
func commandLines(root tree) (lines [][]string) {
	pids, _ := numbered(root, "/proc", "") // without /proc, the layouts answer
	for _, pid := range pids {
		args := strings.Split(root.optional(fmt.Sprintf("/proc/%d/cmdline", pid)), "\x00")
		if path.Base(args[0]) == "kubelet" {
			lines = append(lines, args[1:])
		}
	}
	return lines
}

func (l layout) presentIn(root tree) bool {
	if l.configFile == "" {
		return root.has(l.configDir)
	}
	data, err := root.read(l.configFile)
	if err != nil {
		// A closed file at the path that kubeadm's kubeconfig shares proves nothing.
		return root.has(l.configFile) && (l.configFile != sharedPath || root.has(l.kubeconfig))
	}
	return l.configFile != sharedPath || bytes.Contains(data, []byte("KubeletConfiguration"))
}

// sharedPath is a configuration on OpenShift and a kubeconfig under kubeadm.
const sharedPath = "/etc/kubernetes/kubelet.conf"

func (h *Host) findKubeconfig(k kubelet) {
	if file, err := h.root.locate(k.kubeconfig); k.kubeconfig != "" && err == nil && h.root.has(k.kubeconfig) {
		h.Kubeconfig, h.KubeconfigInRoot = file, k.kubeconfig
	}
}
