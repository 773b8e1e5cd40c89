package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	containerID = regexp.MustCompile(`[0-9a-f]{64}`)
	// nodeCgroup matches the cgroups that a kubelet or its runtime might make.
	nodeCgroup = regexp.MustCompile(`[0-9a-f]{64}|kube|k8s|containerd`)
	// nodeFolders are those that the programs make unless they are kept from it.
	nodeFolders = []string{
		"/etc/cni", "/etc/kubernetes", "/opt/containerd", "/run/containerd", "/usr/libexec/kubernetes",
		"/var/lib/cni", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods",
	}
)

// hostState has one line for each thing on the host that the lab could change.
type hostState struct{ lines sets.Set[string] }

func observeHost() hostState {
	lines := sets.New[string]()
	sysctls := append(sets.KeySet(kubeletSysctls).UnsortedList(), "kernel/hostname", "net/ipv4/ip_forward")
	for _, name := range sysctls {
		value, _ := os.ReadFile("/proc/sys/" + name)
		lines.Insert("sysctl " + name + "=" + strings.TrimSpace(string(value)))
	}
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	for mount := range strings.Lines(string(mounts)) {
		lines.Insert("mount " + strings.TrimSpace(mount))
	}
	for _, cgroup := range cgroups() {
		if nodeCgroup.MatchString(cgroup) {
			lines.Insert("cgroup " + cgroup)
		}
	}
	for _, folder := range nodeFolders {
		if _, err := os.Stat(folder); err == nil {
			lines.Insert("folder " + folder)
		}
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, process := range processes {
		program, _ := os.Readlink(process)
		if strings.HasPrefix(program, inRepository("build/e2e")) || program == inRepository("bin/kubelet") {
			lines.Insert("process " + process + " " + program)
		}
	}
	return hostState{lines}
}

func (before hostState) verifyUnchanged() error {
	after := observeHost()
	if after.lines.Equal(before.lines) {
		fmt.Println("lab: the host's sysctls, cgroups, mounts, folders and processes are as they were")
		return nil
	}
	return fmt.Errorf("the host has changed: gone %q, new %q", sets.List(before.lines.Difference(after.lines)), sets.List(after.lines.Difference(before.lines)))
}

// cgroups lists parents before their children.
func cgroups() []string {
	var paths []string
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			paths = append(paths, path)
		}
		return nil // cgroups come and go
	})
	return paths
}

// removeContainerCgroups removes the empty cgroups that runc leaves for
// containers which end with the lab. It knows the lab's own by their IDs.
func removeContainerCgroups() error {
	log, err := os.ReadFile(logPath("containerd"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ids := sets.New(containerID.FindAllString(string(log), -1)...)
	for _, cgroup := range slices.Backward(cgroups()) {
		if ids.HasAny(containerID.FindAllString(cgroup, -1)...) {
			err = errors.Join(err, os.Remove(cgroup))
		}
	}
	return err
}
