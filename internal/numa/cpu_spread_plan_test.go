package numa

import (
	"errors"
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// The comparison with upstream stops at eight NUMA nodes, and cannot run a kubelet that loops.
func TestPlansAreThoseFoundByTrial(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var plans, loops int
	for range 1200 {
		s := spreader{order: random.Perm(1 + random.IntN(10)), unit: []int{1, 1, 2, 4}[random.IntN(4)]}
		// Narrow ranges make ties, and wide ones make sums that differ and round alike.
		lowest, spread, total := 1+random.IntN(8), []int{1, 2, 4, 12, 400}[random.IntN(5)], 0
		for range s.order {
			s.free = append(s.free, lowest+random.IntN(spread))
			total += s.free[len(s.free)-1]
		}
		s.wanted = s.unit * (1 + random.IntN(max(total/s.unit, 1)))
		for width := 1; width <= min(s.wanted/s.unit, len(s.order)); width++ {
			got, err := s.bestPlan(width)
			want, wantErr := s.planByTrial(width)
			if !errors.Is(err, wantErr) || !slices.Equal(got.nodes, want.nodes) || !slices.Equal(got.extra, want.extra) {
				t.Fatalf("%+v on %d nodes: got %v, %v; want %v, %v", s, width, got, err, want, wantErr)
			}
			if err != nil {
				loops++
			} else if got.extra != nil {
				plans++
			}
		}
	}
	if plans < 500 || loops < 10 {
		t.Errorf("only %d plans had extra units, and %d looped", plans, loops)
	}
}

func (s spreader) planByTrial(width int) (spreadPlan, error) {
	var best spreadPlan
	least, share := math.Inf(1), s.share(width)
	for nodes := range overwrittenCombinations(s.order, width) {
		if least == 0 {
			break
		}
		left, usable := slices.Clone(s.free), 0
		for _, node := range nodes {
			usable += left[node] / s.unit * s.unit
			left[node] -= share
		}
		if usable < s.wanted || slices.Min(left) < 0 {
			continue
		}
		extra, unevenness, err := s.extraByTrial(nodes, left, s.wanted-share*width)
		if err != nil {
			return spreadPlan{}, err
		}
		if unevenness < least {
			best, least = spreadPlan{nodes, extra}, unevenness
		}
	}
	return best, nil
}

// extraByTrial chooses which of the nodes give the CPUs that equal shares leave over.
func (s spreader) extraByTrial(nodes, left []int, rest int) (best []int, least float64, err error) {
	if rest == 0 {
		return nil, s.unevenness(left), nil
	}
	least = math.Inf(1)
	able := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return left[node] < s.unit })
	for size := len(able); size > 0; size-- {
		for extra := range overwrittenCombinations(able, size) {
			room := 0
			for _, node := range extra {
				room += left[node]
			}
			if room < rest {
				continue
			}
			then := slices.Clone(left)
			deduct := func(node, n int) bool {
				if then[node] < n {
					return false
				}
				then[node] -= n
				return true
			}
			if err := s.inTurns(extra, rest, deduct); err != nil {
				return nil, 0, err
			}
			if unevenness := s.unevenness(then); unevenness < least {
				best, least = extra, unevenness
			}
		}
	}
	return best, least, nil
}

// unevenness is the standard deviation of what is left, with the kubelet's rounding, which decides ties.
func (s spreader) unevenness(left []int) float64 {
	rounded := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	var total, squares float64
	for _, node := range s.order {
		total += float64(left[node])
	}
	count := float64(len(s.order))
	average := rounded(total / count)
	for _, node := range s.order {
		gap := float64(left[node]) - average
		squares += gap * gap
	}
	return rounded(math.Sqrt(squares / count))
}

// overwrittenCombinations yields each choice of k items in lexical order, sharing arrays as the kubelet does.
func overwrittenCombinations(items []int, k int) iter.Seq[[]int] {
	lastGrowth := 1 << bits.Len(uint(k-1)) >> 1
	return func(yield func([]int) bool) {
		at := make([]int, k)
		for i := range at {
			at[i] = i
		}
		var chosen []int
		for moved := 0; ; {
			if moved <= lastGrowth {
				chosen = make([]int, k)
			}
			for i := range at {
				chosen[i] = items[at[i]]
			}
			if !yield(chosen) {
				return
			}
			for moved = k - 1; at[moved] == len(items)-k+moved; moved-- {
				if moved == 0 {
					return
				}
			}
			at[moved]++
			for i := moved + 1; i < k; i++ {
				at[i] = at[i-1] + 1
			}
		}
	}
}
