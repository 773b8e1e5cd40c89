package cli

import (
	"fmt"
	"io"
	"time"
)

// progress shows on a terminal how far a long read has come.
type progress struct {
	out   io.Writer
	next  time.Time
	shown bool
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, next: time.Now().Add(time.Second / 2)}
}

const clearLine = "\r\x1b[K"

func (p *progress) update(bytesRead int64, objects int) {
	if now := time.Now(); now.After(p.next) && isTerminal(p.out) {
		p.next, p.shown = now.Add(time.Second/10), true
		fmt.Fprintf(p.out, "%sReading: %d MiB, %d objects", clearLine, bytesRead>>20, objects)
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(p.out, clearLine)
	}
}
