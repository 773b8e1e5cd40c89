package numa

// choices is a path through a tree of decisions. Running an attempt again after each advance visits every leaf.
type choices struct {
	taken []choice
	next  int
}

type choice struct{ picked, options int }

// among returns a number below n.
func (c *choices) among(n int) int {
	if n <= 1 {
		return 0
	}
	if c.next == len(c.taken) {
		c.taken = append(c.taken, choice{options: n})
	}
	c.next++
	return c.taken[c.next-1].picked
}

func (c *choices) advance() bool {
	c.next = 0
	for len(c.taken) > 0 {
		last := &c.taken[len(c.taken)-1]
		if last.picked++; last.picked < last.options {
			return true
		}
		c.taken = c.taken[:len(c.taken)-1]
	}
	return false
}
