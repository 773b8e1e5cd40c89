package split

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

const readSize = 64 << 10

// window is the text that has been read and not yet consumed. After an error
// it has no more to give, so that every loop over it stops.
type window struct {
	source io.Reader
	buffer []byte
	text   []byte
	// line is the number of the line that text starts in.
	line  int
	ended bool
	err   error
}

func (w *window) refuse(cause error) {
	if w.err == nil {
		w.err = &Error{w.line, cause}
	}
}

// has reports whether text reaches to offset, reading more if need be.
func (w *window) has(offset int) bool {
	for offset >= len(w.text) && w.err == nil && !w.ended {
		w.read()
	}
	return offset < len(w.text) && w.err == nil
}

func (w *window) read() {
	if len(w.text) > limit.ObjectBytes {
		w.refuse(limit.ErrObjectBytes)
		return
	}
	if cap(w.text)-len(w.text) < readSize/2 {
		w.buffer = append(slices.Grow(w.buffer[:0], 2*len(w.text)+readSize), w.text...)
		w.text = w.buffer
	}
	n, err := w.source.Read(w.text[len(w.text):min(cap(w.text), len(w.text)+readSize)])
	w.text = w.text[:len(w.text)+n]
	if w.ended = errors.Is(err, io.EOF); !w.ended {
		w.err = err
	}
}

// at returns the byte at offset, or 0 past the end.
func (w *window) at(offset int) byte {
	if offset < len(w.text) || w.has(offset) {
		return w.text[offset]
	}
	return 0
}

func (w *window) startsWith(offset int, prefix string) bool {
	return w.has(offset+len(prefix)-1) && string(w.text[offset:offset+len(prefix)]) == prefix
}

// take consumes n bytes. They stay valid until the window next looks ahead.
func (w *window) take(n int) []byte {
	taken := w.text[:n]
	w.text = w.text[n:]
	w.line += bytes.Count(taken, newline)
	return taken
}

// lineEnd returns the offset just past the line that offset is in.
func (w *window) lineEnd(offset int) int {
	for w.has(offset) {
		if i := bytes.IndexByte(w.text[offset:], '\n'); i >= 0 {
			return offset + i + 1
		}
		offset = len(w.text)
	}
	return len(w.text)
}

// peekLine returns the next line, which stays valid as take's result does.
func (w *window) peekLine() []byte {
	end := w.lineEnd(0)
	return w.text[:end]
}

// pastSpace returns the first offset from offset on that is not white space.
func (w *window) pastSpace(offset int) int {
	for isSpace(w.at(offset)) {
		offset++
	}
	return offset
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// endsWord reports whether white space or the end of the text is at offset.
func (w *window) endsWord(offset int) bool { return !w.has(offset) || isSpace(w.text[offset]) }

// atMarker reports whether a YAML document's start or end marker is at offset.
func (w *window) atMarker(offset int) bool {
	return (w.startsWith(offset, "---") || w.startsWith(offset, "...")) && w.endsWord(offset+3)
}
