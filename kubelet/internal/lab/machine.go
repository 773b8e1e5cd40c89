package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	// NodeName is the name of the Node and of its host.
	NodeName = "node-a"
	// nodeIP is on the lab's loopback interface. The kubelet and the API server's
	// node proxy both refuse 127.0.0.1.
	nodeIP = "198.51.100.1"
	// scratch is in memory, as is all that the lab writes but its logs.
	scratch = "/run/lab"
)

// kubeletSysctls belong to the whole host, and the kubelet writes each one that
// does not read like this.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

// steps keeps the first error of a long set-up, and does nothing after it.
type steps struct{ err error }

func (s *steps) do(what string, step func() error) {
	if s.err != nil {
		return
	}
	if err := step(); err != nil {
		s.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (s *steps) mount(source, target, kind string, flags uintptr, data string) {
	s.do("mounting "+target, func() error { return syscall.Mount(source, target, kind, flags, data) })
}

func (s *steps) mkdir(path string) {
	s.do("making a folder", func() error { return os.MkdirAll(path, 0o755) })
}

func (s *steps) write(path, content string) {
	s.mkdir(filepath.Dir(path))
	s.do("writing", func() error { return os.WriteFile(path, []byte(content), 0o600) })
}

// mask shows content in the place of one of the kernel's files.
func (s *steps) mask(path, content string) {
	s.write(scratch+path, content)
	s.mount(scratch+path, path, "", syscall.MS_BIND, "")
}

// isolate hides the host's own state, and keeps all writes from it.
func (s *steps) isolate() {
	s.mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
	s.mount("proc", "/proc", "proc", 0, "")
	for _, folder := range []string{"/run", "/var/lib", "/var/log"} {
		s.mount("tmpfs", folder, "tmpfs", 0, "mode=0755")
	}
	s.mkdir(scratch + "/etc/upper")
	s.mkdir(scratch + "/etc/work")
	s.mount("overlay", "/etc", "overlay", 0, "lowerdir=/etc,upperdir="+scratch+"/etc/upper,workdir="+scratch+"/etc/work")
	s.mkdir("/etc/kubernetes")
	s.mount("tmpfs", "/etc/kubernetes", "tmpfs", 0, "mode=0755")
	for name, value := range kubeletSysctls {
		s.mask("/proc/sys/"+name, value+"\n")
	}
	s.do("setting the host name", func() error { return syscall.Sethostname([]byte(NodeName)) })
	s.run(nil, "busybox", "ip", "link", "set", "lo", "up")
	s.run(nil, "busybox", "ip", "address", "add", nodeIP+"/32", "dev", "lo")
}

// makeUpTopology shows 2 sockets of 4 cores with 2 threads. CPUs n and n+8 are
// siblings, and each socket is a NUMA node with half of the real memory.
func (s *steps) makeUpTopology() {
	const cpus, nodes = "/sys/devices/system/cpu", "/sys/devices/system/node"
	var system syscall.Sysinfo_t
	s.do("reading the size of memory", func() error { return syscall.Sysinfo(&system) })
	s.mount("tmpfs", cpus, "tmpfs", 0, "")
	s.mount("tmpfs", nodes, "tmpfs", 0, "")

	for node, distances := range []string{"10 21\n", "21 10\n"} {
		folder := fmt.Sprintf("%s/node%d", nodes, node)
		s.write(folder+"/distance", distances)
		s.write(folder+"/meminfo", fmt.Sprintf("Node %d MemTotal: %d kB\n", node, system.Totalram*uint64(system.Unit)/2048))
		s.mkdir(folder + "/hugepages")
	}
	var cpuinfo strings.Builder
	for cpu := range 16 {
		socket, core, folder := cpu%8/4, cpu%4, fmt.Sprintf("%s/cpu%d", cpus, cpu)
		s.mkdir(folder + "/cache")
		s.write(folder+"/topology/core_id", fmt.Sprintln(core))
		s.write(folder+"/topology/physical_package_id", fmt.Sprintln(socket))
		s.write(folder+"/topology/thread_siblings_list", fmt.Sprintf("%d,%d\n", cpu%8, cpu%8+8))
		s.do("linking a CPU", func() error {
			return os.Symlink(fmt.Sprintf("../../cpu/cpu%d", cpu), fmt.Sprintf("%s/node%d/cpu%d", nodes, socket, cpu))
		})
		fmt.Fprintf(&cpuinfo, "processor\t: %d\nphysical id\t: %d\ncore id\t\t: %d\ncpu MHz\t\t: 2000.000\n\n", cpu, socket, core)
	}
	for _, list := range []string{"online", "present", "possible"} {
		s.write(cpus+"/"+list, "0-15\n")
	}
	s.write(nodes+"/online", "0-1\n")
	s.mask("/proc/cpuinfo", cpuinfo.String())
}
