package explain

import "slices"

// Beyond these bounds some subset matches any sum by chance, and a match says nothing.
const (
	maxCandidates = 32
	maxSubset     = 3
)

// closeGap returns the smallest set of candidates whose amounts add up to gap,
// or nil, and how many other sets of that size do. Earlier candidates win.
func closeGap(candidates []candidate, gap int64) (found []candidate, others int) {
	if gap == 0 {
		return nil, 0
	}
	if len(candidates) > maxCandidates {
		// Pods that left say more than pods that may not have come yet.
		candidates = slices.Clone(candidates)
		slices.SortStableFunc(candidates, func(a, b candidate) int { return a.cause.rank() - b.cause.rank() })
		candidates = candidates[:maxCandidates]
	}
	var chosen []candidate
	var search func(from, size int, rest int64)
	search = func(from, size int, rest int64) {
		switch {
		case size > 0:
			for i := from; i < len(candidates); i++ {
				chosen = append(chosen, candidates[i])
				search(i+1, size-1, rest-candidates[i].Amount)
				chosen = chosen[:len(chosen)-1]
			}
		case rest == 0 && found == nil:
			found = slices.Clone(chosen)
		case rest == 0:
			others++
		}
	}
	for size := 1; size <= maxSubset && found == nil; size++ {
		search(0, size, gap)
	}
	if found == nil {
		return equalRun(candidates, gap), 0
	}
	return found, others
}

// equalRun tries many replicas of one size, as a controller in a loop leaves them.
func equalRun(candidates []candidate, gap int64) []candidate {
	for _, c := range candidates {
		if c.Amount == 0 || gap%c.Amount != 0 || gap/c.Amount <= 0 {
			continue
		}
		alike := slices.DeleteFunc(slices.Clone(candidates), func(other candidate) bool { return other.Amount != c.Amount })
		if count := gap / c.Amount; count <= int64(len(alike)) {
			return alike[:count]
		}
	}
	return nil
}
