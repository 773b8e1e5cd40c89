package preflight

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	utilsysctl "k8s.io/component-helpers/node/util/sysctl"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// startup finds what a kubelet would stop at before it admits anything.
type startup struct {
	node *v1.Node
	// facts loses the checkpoints that would have to be deleted.
	facts         nodestate.Facts
	earlierConfig *nodestate.Config
	upgrades      bool

	blockers, notChecked []string
	gaps                 note.List
}

func (s *startup) block(format string, args ...any) {
	s.blockers = append(s.blockers, fmt.Sprintf(format, args...))
}

func (s *startup) check() {
	s.checkCgroups()
	s.checkGates()
	s.checkCheckpointsAreWhole()
	if s.facts.Config == nil {
		s.notChecked = append(s.notChecked, "the kubelet's configuration, which is not known")
		return
	}
	if swap := release.WorkloadControlledSwap; s.facts.Config.MemorySwap.SwapBehavior == swap.Name && !profileOf(s.node, s.facts).Enabled(swap) {
		s.block("memorySwap.swapBehavior is %s, which takes kubelet 1.38 with the feature gate of that name on", swap.Name)
	}
	s.checkSysctls()
	s.checkReservations()
	s.checkManagers()
}

func (s *startup) checkCgroups() {
	profile := profileOf(s.node, s.facts)
	fails := profile.Does(release.FailsOnCgroupV1)
	// /configz spells out the old version's default, which an upgrade does not keep.
	if s.facts.Config != nil && (!s.upgrades || s.facts.CgroupVersion != 0) {
		fails = ptr.Deref(s.facts.Config.FailCgroupV1, fails)
	}
	switch {
	case !fails || s.node.Status.NodeInfo.OperatingSystem == string(v1.Windows):
	case s.facts.CgroupVersion == 0:
		s.notChecked = append(s.notChecked, "whether the host has cgroup v1, on which kubelet "+profile.String()+" does not start")
	case s.facts.CgroupVersion == 1 && s.facts.Config == nil:
		s.notChecked = append(s.notChecked, "whether failCgroupV1 is false, without which kubelet "+profile.String()+" does not start on this cgroup v1 host")
	case s.facts.CgroupVersion == 1:
		s.block("the host has cgroup v1, on which kubelet %s does not start unless failCgroupV1 is false", profile)
	}
}

func (s *startup) checkCheckpointsAreWhole() {
	for _, source := range []nodestate.Source{nodestate.SourceCPUCheckpoint, nodestate.SourceMemoryCheckpoint, nodestate.SourceAllocationCheckpoint} {
		if cause, ok := s.facts.Unreadable[source]; ok {
			s.gaps.Add(note.Newf(source.Code(), "the kubelet does not start if it cannot read a checkpoint either: %s", cause))
		}
	}
}

func (s *startup) checkGates() {
	profile := profileOf(s.node, s.facts)
	for _, gate := range release.KubeletGates() {
		switch on, set := s.facts.FeatureGates[gate.Name]; {
		case !set || profile.Settable(gate) || !profile.Supported():
		case !profile.Has(gate):
			s.block("kubelet %s has no feature gate %s", profile, gate.Name)
		case !on:
			s.block("kubelet %s has feature gate %s locked on", profile, gate.Name)
		}
	}
}

func (s *startup) checkSysctls() {
	for _, entry := range s.facts.Config.AllowedUnsafeSysctls {
		if footprint.SysctlNamespace(entry, profileOf(s.node, s.facts)) == utilsysctl.UnknownNamespace {
			s.block("allowedUnsafeSysctls has %s, which the kubelet does not know to be namespaced", entry)
		}
	}
}

func (s *startup) checkReservations() {
	for _, name := range sortedNames(s.node.Status.Capacity) {
		kept, err := keptFromPods(s.node, s.facts.Config, name)
		if capacity := footprint.Amount(name, s.node.Status.Capacity[name]); err != nil {
			s.block("%v", err)
		} else if kept > capacity {
			s.block("%s of %s is reserved, and the node has only %s", words.Amount(name, kept), name, words.Amount(name, capacity))
		}
	}
}
