package host

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/internal/kubeletconfig"
	"github.com/nodefit/nodefit/nodestate"
)

const (
	systemDir = "/sys/devices/system"
	cpuDir    = systemDir + "/cpu"
	nodeDir   = systemDir + "/node"
)

var (
	memTotal     = regexp.MustCompile(`MemTotal:\s*(\d{1,15}) kB`)
	hugePagesDir = regexp.MustCompile(`^hugepages-([1-9]\d{0,11})kB$`)
)

// readMachine describes the hardware as cAdvisor does to the kubelet.
func readMachine(root tree) (*nodestate.Machine, error) {
	ids, err := numbered(root, nodeDir, "node")
	if err != nil && !absent(err) {
		return nil, err
	}
	machine := &nodestate.Machine{}
	if len(ids) == 0 {
		if err := addSocketsAsNodes(root, machine); err != nil {
			return nil, err
		}
	}
	for _, id := range ids {
		dir := fmt.Sprintf("%s/node%d", nodeDir, id)
		node, nodeErr := readNode(root, dir, id)
		cpus, cpuErr := onlineCPUs(root, dir)
		if err := cmp.Or(nodeErr, cpuErr); err != nil {
			return nil, err
		}
		addNode(root, machine, node, cpus)
	}
	if len(machine.CPUs) == 0 {
		return nil, fmt.Errorf("%s lists no online CPU", root.show(systemDir))
	}
	slices.SortFunc(machine.CPUs, func(a, b nodestate.CPU) int { return cmp.Compare(a.ID, b.ID) })
	return machine, nil
}

// addSocketsAsNodes serves a kernel without NUMA, whose nodes have no memory.
func addSocketsAsNodes(root tree, machine *nodestate.Machine) error {
	cpus, err := onlineCPUs(root, cpuDir)
	sockets := map[int][]nodestate.CPU{}
	for _, cpu := range cpus {
		sockets[cpu.Socket] = append(sockets[cpu.Socket], cpu)
	}
	for _, id := range slices.Sorted(maps.Keys(sockets)) {
		addNode(root, machine, nodestate.NUMANode{ID: id}, sockets[id])
	}
	return err
}

// onlineCPUs returns the CPUs that dir lists, in order, with the kernel's core IDs.
func onlineCPUs(root tree, dir string) (cpus []nodestate.CPU, err error) {
	ids, err := numbered(root, dir, "cpu")
	if err != nil {
		return nil, err
	}
	online, err := kubeletconfig.ParseCPUs(root.optional(cpuDir + "/online"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root.show(cpuDir+"/online"), err)
	}
	for _, id := range ids {
		if !online.IsEmpty() && !online.Contains(id) {
			continue
		}
		topology := fmt.Sprintf("%s/cpu%d/topology/", cpuDir, id)
		core, coreErr := number(root, topology+"core_id")
		socket, socketErr := number(root, topology+"physical_package_id")
		if err := cmp.Or(coreErr, socketErr); err == nil {
			cpus = append(cpus, nodestate.CPU{ID: id, Core: core, Socket: socket})
		} else if !absent(err) || !online.IsEmpty() {
			return nil, err
		}
	}
	return cpus, nil
}

func addNode(root tree, machine *nodestate.Machine, node nodestate.NUMANode, cpus []nodestate.CPU) {
	type coreKey struct{ socket, core int }
	cores := map[coreKey][]int{}
	for _, cpu := range cpus {
		key := coreKey{cpu.Socket, cpu.Core}
		cores[key] = append(cores[key], cpu.ID)
	}
	for key, threads := range cores {
		cache, ok := uncoreCache(root, threads[0], len(cores)*len(threads))
		if !ok {
			cache = key.socket
		}
		for _, id := range threads {
			machine.CPUs = append(machine.CPUs, nodestate.CPU{ID: id, Core: threads[0], Socket: key.socket, NUMANode: node.ID, UncoreCache: cache})
		}
	}
	machine.NUMANodes = append(machine.NUMANodes, node)
}

// uncoreCache returns the first cache beyond level 2 that is not the whole NUMA node's.
func uncoreCache(root tree, cpu, nodeThreads int) (id int, ok bool) {
	caches := fmt.Sprintf("%s/cpu%d/cache", cpuDir, cpu)
	indexes, _ := numbered(root, caches, "index") // cAdvisor too goes on without caches
	for _, index := range indexes {
		dir := fmt.Sprintf("%s/index%d/", caches, index)
		level, levelErr := number(root, dir+"level")
		id, idErr := number(root, dir+"id")
		if levelErr == nil && idErr == nil && level > 2 && maskSize(root.optional(dir+"shared_cpu_map")) != nodeThreads {
			return id, true
		}
	}
	return 0, false
}

func maskSize(mask string) (size int) {
	for word := range strings.SplitSeq(mask, ",") {
		n, _ := strconv.ParseUint(word, 16, 64)
		size += bits.OnesCount64(n)
	}
	return size
}

func readNode(root tree, dir string, id int) (nodestate.NUMANode, error) {
	node := nodestate.NUMANode{ID: id}
	meminfo, err := root.text(dir + "/meminfo")
	if err != nil {
		return node, err
	}
	total := memTotal.FindStringSubmatch(meminfo)
	if total == nil {
		return node, fmt.Errorf("%s has no MemTotal", root.show(dir+"/meminfo"))
	}
	node.Memory = kibibytes(total[1])
	for field := range strings.FieldsSeq(root.optional(dir + "/distance")) {
		distance, err := strconv.Atoi(field)
		if err != nil {
			return node, fmt.Errorf("%s: %.20q is not a number", root.show(dir+"/distance"), field)
		}
		node.Distances = append(node.Distances, distance)
	}
	node.HugePages, err = hugePages(root, dir+"/hugepages")
	return node, err
}

func hugePages(root tree, dir string) (map[v1.ResourceName]int64, error) {
	entries, err := root.list(dir)
	if absent(err) {
		return nil, nil
	}
	pages := map[v1.ResourceName]int64{}
	for _, entry := range entries {
		m := hugePagesDir.FindStringSubmatch(entry.Name())
		if m == nil {
			continue
		}
		size, file := kibibytes(m[1]), dir+"/"+entry.Name()+"/nr_hugepages"
		count, err := number(root, file)
		if err != nil {
			return nil, err
		}
		if count < 0 || int64(count) > math.MaxInt64/size {
			return nil, fmt.Errorf("%s: %d pages are out of range", root.show(file), count)
		}
		pages[v1.ResourceName(v1.ResourceHugePagesPrefix+resource.NewQuantity(size, resource.BinarySI).String())] = size * int64(count)
	}
	return pages, err
}

// kibibytes takes digits whose number a pattern has bounded.
func kibibytes(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n << 10
}

func number(root tree, name string) (int, error) {
	text, err := root.text(name)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %.20q is not a number", root.show(name), text)
	}
	return n, nil
}

// numbered returns the N of each entry named prefixN, in order.
func numbered(root tree, dir, prefix string) (ids []int, err error) {
	entries, err := root.list(dir)
	for _, entry := range entries {
		if digits, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			if id, err := strconv.ParseUint(digits, 10, 31); err == nil {
				ids = append(ids, int(id))
			}
		}
	}
	slices.Sort(ids)
	return ids, err
}
