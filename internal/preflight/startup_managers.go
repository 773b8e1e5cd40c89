package preflight

import (
	"cmp"
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/cpuset"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/internal/numa"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/reserved"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

const remedy = "%s contradicts the configuration: %s. Drain the node and delete that file; the forecast assumes that it is gone"

func (s *startup) checkManagers() {
	config, profile := s.facts.Config, profileOf(s.node, s.facts)
	if config.MemoryManagerPolicy == managers.StaticMemoryPolicy && profile.Enabled(release.MemoryManager) {
		s.checkReservedMemory()
	}
	if err := managers.CheckOptions(managers.Policies(config), profile); err != nil && !profile.StandsIn() {
		s.block("%v", err)
	}
	var allocators *numa.Managers
	if s.facts.Machine != nil {
		var err error
		if allocators, err = managers.New(s.facts.Machine, config, profile); err != nil {
			s.block("%v", err)
		}
	}
	if s.facts.Machine == nil && config.CPUManagerPolicy == managers.StaticCPUPolicy && reserved.ForDaemons(config, v1.ResourceCPU) == 0 {
		s.block("the static CPU policy needs some CPU reserved, by reservedSystemCPUs, kubeReserved or systemReserved")
	}
	if s.facts.Checkpoints == nil {
		s.checkPolicyChanges()
		return
	}
	if conflict := s.cpuConflict(allocators); conflict != "" {
		s.block(remedy, "cpu_manager_state", conflict)
		s.forget(func(c *nodestate.Checkpoints) { c.CPUManagerPolicy, c.SharedCPUs = "", nil }, func(a *nodestate.Assignment) { a.CPUs = nil })
	}
	if conflict := s.memoryConflict(); conflict != "" {
		s.block(remedy, "memory_manager_state", conflict)
		s.forget(func(c *nodestate.Checkpoints) { c.MemoryManagerPolicy, c.MemoryAccounts = "", nil }, func(a *nodestate.Assignment) { a.Memory = nil })
	}
}

// checkPolicyChanges goes by the running kubelet's policies, under which it wrote its checkpoints.
func (s *startup) checkPolicyChanges() {
	s.notChecked = append(s.notChecked, "the CPU and memory checkpoints, and whether the policies suit the machine, which takes the host's files")
	before, after := s.earlierConfig, s.facts.Config
	if before == nil {
		return
	}
	if conflict := policyConflict(cmp.Or(before.CPUManagerPolicy, "none"), cmp.Or(after.CPUManagerPolicy, "none")); conflict != "" {
		s.block(remedy, "cpu_manager_state", conflict)
	}
	if conflict := policyConflict(cmp.Or(before.MemoryManagerPolicy, "None"), cmp.Or(after.MemoryManagerPolicy, "None")); conflict != "" {
		s.block(remedy, "memory_manager_state", conflict)
	}
}

// forget clears one manager's part of the checkpoints.
func (s *startup) forget(header func(*nodestate.Checkpoints), entry func(*nodestate.Assignment)) {
	checkpoints := *s.facts.Checkpoints
	header(&checkpoints)
	checkpoints.Assignments = nil
	for _, a := range s.facts.Checkpoints.Assignments {
		if entry(&a); len(a.CPUs)+len(a.Memory)+len(a.Devices) > 0 {
			checkpoints.Assignments = append(checkpoints.Assignments, a)
		}
	}
	s.facts.Checkpoints = &checkpoints
}

func policyConflict(recorded, configured string) string {
	if recorded == "" || recorded == configured {
		return ""
	}
	return fmt.Sprintf("it was written under policy %s, and the policy is now %s", recorded, configured)
}

func (s *startup) cpuConflict(allocators *numa.Managers) string {
	config, checkpoints := s.facts.Config, s.facts.Checkpoints
	if conflict := policyConflict(checkpoints.CPUManagerPolicy, cmp.Or(config.CPUManagerPolicy, "none")); conflict != "" {
		return conflict
	}
	if allocators == nil || config.CPUManagerPolicy != managers.StaticCPUPolicy || len(checkpoints.SharedCPUs) == 0 {
		return ""
	}
	var all, kept cpuset.CPUSet
	for _, view := range allocators.View(numa.State{}) {
		all, kept = all.Union(view.FreeCPUs, view.ReservedCPUs), kept.Union(view.ReservedCPUs)
	}
	shared := cpuset.New(checkpoints.SharedCPUs...)
	known := shared
	for _, a := range checkpoints.Assignments {
		known = known.Union(cpuset.New(a.CPUs...))
	}
	// Under workload partitioning, too, the reserved CPUs are in no pool.
	if strict, _ := strconv.ParseBool(config.CPUManagerPolicyOptions["strict-cpu-reservation"]); strict || s.facts.Partitioned {
		all = all.Difference(kept)
	} else if !kept.IsSubsetOf(shared) {
		return fmt.Sprintf("the reserved CPUs %s are not in its shared pool", kept.Difference(shared))
	}
	if !known.Equals(all) {
		return fmt.Sprintf("it accounts for CPUs %s, and pods now have %s", known, all)
	}
	return ""
}

func (s *startup) memoryConflict() string {
	config, recorded := s.facts.Config, s.facts.Checkpoints.MemoryManagerPolicy
	if conflict := policyConflict(recorded, cmp.Or(config.MemoryManagerPolicy, "None")); conflict != "" {
		return conflict
	}
	if recorded == managers.StaticMemoryPolicy && s.earlierConfig != nil && !equality.Semantic.DeepEqual(byNUMANode(s.earlierConfig), byNUMANode(config)) {
		return "it was written with another reservedMemory"
	}
	for _, node := range ptr.Deref(s.facts.Machine, nodestate.Machine{}).NUMANodes {
		for size, bytes := range node.HugePages {
			if total, ok := s.facts.Checkpoints.MemoryAccounts[node.ID].Total[size]; ok && total != bytes {
				return fmt.Sprintf("NUMA node %d has other huge pages than when it was written", node.ID)
			}
		}
	}
	return ""
}

func byNUMANode(config *nodestate.Config) map[int]v1.ResourceList {
	limits := map[int]v1.ResourceList{}
	for _, reservation := range config.ReservedMemory {
		limits[reservation.NUMANode] = reservation.Limits
	}
	return limits
}

func (s *startup) checkReservedMemory() {
	totals := map[v1.ResourceName]int64{v1.ResourceMemory: 0}
	for _, reservation := range s.facts.Config.ReservedMemory {
		for name, q := range reservation.Limits {
			totals[name] = footprint.Sum(totals[name], footprint.Amount(name, q))
		}
	}
	for _, name := range sortedNames(totals) {
		if kept, err := keptFromPods(s.node, s.facts.Config, name); err == nil && kept != totals[name] {
			s.block("reservedMemory has %s of %s in all, and must equal kubeReserved, systemReserved and evictionHard together: %s",
				words.Amount(name, totals[name]), name, words.Amount(name, kept))
		}
	}
}
