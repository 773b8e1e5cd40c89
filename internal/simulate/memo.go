package simulate

// memo keeps, for each likeness of pod, what was found out about the nodes.
type memo[T any] struct {
	entries map[podLikeness]*memoEntry[T]
	// limit bounds the entries, which keep states of the nodes alive.
	limit int
}

func newMemo[T any](limit int) memo[T] { return memo[T]{map[podLikeness]*memoEntry[T]{}, limit} }

type memoEntry[T any] struct {
	byIndex    []remembered[T]
	byLikeness map[nodeLikeness]T
}

// remembered holds for as long as the node is the very same.
type remembered[T any] struct {
	node  Node
	value T
}

// of returns a function that calls find only if no like pod has asked about the
// node as it is now, or about a like one. find says if its value holds for like nodes.
func (m memo[T]) of(pod podLikeness, s *Simulator, find func(node int) (T, bool)) func(node int) T {
	if m.entries[pod] == nil {
		if len(m.entries) == m.limit {
			clear(m.entries)
		}
		m.entries[pod] = &memoEntry[T]{make([]remembered[T], len(s.nodes)), map[nodeLikeness]T{}}
	}
	known := m.entries[pod]
	return func(i int) T {
		if known.byIndex[i].node == s.nodes[i] {
			return known.byIndex[i].value
		}
		var like nodeLikeness
		if pod.plain {
			like = s.likenessOfNode(i)
		}
		value, found := known.byLikeness[like]
		if !found {
			var general bool
			if value, general = find(i); general && like != (nodeLikeness{}) {
				known.byLikeness[like] = value
			}
		}
		known.byIndex[i] = remembered[T]{s.nodes[i], value}
		return value
	}
}
