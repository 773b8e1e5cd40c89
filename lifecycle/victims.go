package lifecycle

import (
	"cmp"
	"encoding/binary"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
)

// need is an amount that preemption has yet to free.
type need struct {
	resource v1.ResourceName
	amount   int64
}

type needs []need

// candidate is a pod that may be killed, with what the kubelet expects to gain.
type candidate struct {
	pod   *v1.Pod
	frees footprint.Amounts
}

type preemptionPlan struct {
	victims []*v1.Pod
	// equals are spared pods that ranked level with a victim.
	equals []*v1.Pod
	// unmet is what even killing all candidates would not free.
	unmet needs
}

// planPreemption chooses victims. A better class of pod is touched only for what
// all the worse classes together cannot free.
func planPreemption(preemptor *v1.Pod, state *nodestate.State, missing needs) preemptionPlan {
	profile, desired := profileOf(state), map[types.UID]*v1.Pod{}
	if profile.Does(release.FreesDesiredRequests) {
		for _, pod := range state.Given() {
			desired[footprint.Key(pod)] = pod
		}
	}
	rules := footprint.RulesOf(profile)
	byClass := map[v1.PodQOSClass][]candidate{}
	for _, pod := range state.Pods() {
		if mayPreempt(preemptor, pod) {
			class := footprint.QOS(pod, profile)
			byClass[class] = append(byClass[class], candidate{pod, rules.Freed(cmp.Or(desired[footprint.Key(pod)], pod))})
		}
	}
	bestFirst := [][]candidate{byClass[v1.PodQOSGuaranteed], byClass[v1.PodQOSBurstable], byClass[v1.PodQOSBestEffort]}
	plan := preemptionPlan{unmet: missing.after(slices.Concat(bestFirst...)...)}
	if len(plan.unmet) > 0 {
		return plan
	}
	for i, class := range bestFirst {
		chosen, equals := choose(class, missing.after(slices.Concat(bestFirst[i+1:]...)...))
		missing = missing.after(chosen...)
		plan.victims = append(podsOf(chosen), plan.victims...)
		plan.equals = append(plan.equals, podsOf(equals)...)
	}
	return plan
}

func mayPreempt(preemptor, pod *v1.Pod) bool {
	mine, theirs := preemptor.Spec.Priority, pod.Spec.Priority
	return !footprint.IsCritical(pod) || mine != nil && theirs != nil && *theirs < *mine
}

// choose takes the best-ranked candidate again and again until nothing is
// missing. Ties fall as they would in a kubelet that listed its pods in this order.
func choose(candidates []candidate, missing needs) (chosen, equals []candidate) {
	pool, sizes := bySize(candidates, missing)
	var level []candidate
	killed := map[*v1.Pod]bool{}
	for len(missing) > 0 {
		sizes = slices.DeleteFunc(sizes, func(s *size) bool { return s.left == 0 })
		best, unlisted := slices.MinFunc(sizes, func(a, b *size) int { return missing.rank(a.sample, b.sample) }), false
		for _, s := range sizes {
			s.best = missing.rank(s.sample, best.sample) == 0
			unlisted = unlisted || s.best && !s.listed
		}
		at, last := len(pool)-1, len(pool)-1
		for !pool[at].size.best {
			at--
		}
		victim := pool[at]
		pool[at], pool = pool[last], pool[:last]
		victim.size.left--
		if unlisted {
			for _, c := range pool {
				if c.size.best && !c.size.listed {
					level = append(level, *c.candidate)
				}
			}
			for _, s := range sizes {
				s.listed = s.listed || s.best
			}
		}
		chosen, missing, killed[victim.pod] = append(chosen, *victim.candidate), missing.after(*victim.candidate), true
	}
	return chosen, slices.DeleteFunc(level, func(c candidate) bool { return killed[c.pod] })
}

// size stands for the candidates that free the same amounts, and so are ranked once.
type size struct {
	sample *candidate
	left   int
	// best says that none ranks higher in this round, and listed that its
	// candidates have been noted as level with a victim.
	best, listed bool
}

type sizedCandidate struct {
	*candidate
	size *size
}

func bySize(candidates []candidate, missing needs) (pool []sizedCandidate, sizes []*size) {
	known := map[string]*size{}
	for i := range candidates {
		c := &candidates[i]
		key := binary.AppendVarint(binary.AppendVarint(nil, c.frees.Memory), c.frees.CPU)
		for _, n := range missing {
			key = binary.AppendVarint(key, c.gain(n.resource))
		}
		s := known[string(key)]
		if s == nil {
			s = &size{sample: c}
			known[string(key)], sizes = s, append(sizes, s)
		}
		s.left++
		pool = append(pool, sizedCandidate{c, s})
	}
	return pool, sizes
}

// rank prefers the candidate that leaves least missing, and then the smaller one.
func (ns needs) rank(a, b *candidate) int {
	return cmp.Or(cmp.Compare(ns.shortfall(a), ns.shortfall(b)), cmp.Compare(a.frees.Memory, b.frees.Memory), cmp.Compare(a.frees.CPU, b.frees.CPU))
}

// shortfall sums the squares of the shares of each need that c leaves unmet.
func (ns needs) shortfall(c *candidate) (sum float64) {
	for _, n := range ns {
		share := float64(max(n.amount-c.gain(n.resource), 0)) / float64(n.amount)
		sum += float64(share * share) // the conversion forbids a fused multiply-add
	}
	return sum
}

// after returns what is still missing once the candidates are gone.
func (ns needs) after(gone ...candidate) (rest needs) {
	for _, n := range ns {
		for i := range gone {
			n.amount = max(n.amount-gone[i].gain(n.resource), 0)
		}
		if n.amount > 0 {
			rest = append(rest, n)
		}
	}
	return rest
}

func (c *candidate) gain(name v1.ResourceName) int64 {
	if name == v1.ResourcePods {
		return 1
	}
	return c.frees.Of(name)
}

func podsOf(candidates []candidate) (pods []*v1.Pod) {
	for _, c := range candidates {
		pods = append(pods, c.pod)
	}
	return pods
}
