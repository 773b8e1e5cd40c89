package nodestate

import (
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
)

// resident is a pod that counts against the node. States share it.
type resident struct {
	// pod may have other resources than it was allocated, if byStatus is set.
	pod      *v1.Pod
	held     footprint.Amounts
	hasPorts bool
	// partlyRead says that held rests on a field which cannot be read.
	partlyRead bool
	// varies says that another release could count the pod otherwise. It is worked
	// out only where the kubelet's own is not supported.
	varies bool
	// assumed says that the pod came from Counting, and not from an API object or a manifest.
	assumed bool

	// byStatus puts off finding allocated, which costs as much as the sum and which few admissions need.
	byStatus  bool
	once      sync.Once
	allocated *v1.Pod
}

// measure counts a pod as it is.
func (s *State) measure(pod *v1.Pod) *resident {
	return s.holding(pod, s.rules.Held(pod))
}

func (s *State) holding(pod *v1.Pod, held footprint.Amounts) *resident {
	return &resident{
		pod: pod, held: held, hasPorts: footprint.HasHostPorts(pod),
		partlyRead: s.rules.IsPartlyRead(pod), varies: s.profile.StandsIn() && s.rules.VariesByRelease(pod),
	}
}

// measureAllocated counts a pod with the resources that it was last admitted with.
func (s *State) measureAllocated(pod *v1.Pod) *resident {
	if footprint.WasNeverResized(pod) {
		return s.measure(pod)
	}
	if recorded := s.recordedAllocation(pod.UID); recorded != nil || !s.rules.IsAllocatedByContainer(pod) {
		return s.measure(s.rules.AsAllocated(pod, recorded))
	}
	r := s.holding(pod, s.rules.HeldAsAllocated(pod))
	r.byStatus = true
	return r
}

func (s *State) recordedAllocation(uid types.UID) *footprint.Allocation {
	if s.facts.Checkpoints != nil {
		if allocation, ok := s.facts.Checkpoints.Allocations[uid]; ok {
			return new(footprint.Allocation(allocation))
		}
	}
	return nil
}

// podOf returns the resident's pod with its allocated resources.
func (s *State) podOf(r *resident) *v1.Pod {
	if !r.byStatus {
		return r.pod
	}
	r.once.Do(func() { r.allocated = s.rules.AsAllocated(r.pod, nil) })
	return r.allocated
}
