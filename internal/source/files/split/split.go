// Package split cuts saved text into documents, and lists into their items, so
// that a dump of any size can be decoded piece by piece and in parallel. It
// finds boundaries only: whoever decodes a piece validates it.
package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Role is what a Piece is to its document.
type Role int

// A list that is cut up comes as one Head, its Items and one Document.
const (
	// Document is a document without the items that were cut out of it.
	Document Role = iota
	// Head is a JSON object of the members that precede the items.
	Head
	// Item is one item in JSON, or a YAML sequence of one item. In YAML it may
	// depend on its neighbours, and then fails to parse alone or has anchors.
	Item
	// Aside is a line between documents that is known to hide no object, such
	// as a prompt or kubectl's warning.
	Aside
	// Complaint is a line between documents in which a command says that it failed.
	Complaint
	// Prose is the first line of other text between documents.
	Prose
	// Comment is the first comment between documents.
	Comment
	// Log is the first line of a container's log in a cluster-info dump.
	Log
)

// Piece is a part of the text.
type Piece struct {
	Role Role
	JSON bool
	Data []byte
	// Line is the number of the first line, from 1.
	Line int
	// Gap is where in Data items were cut out, or 0. They took GapLines lines.
	Gap, GapLines int
}

// LineOf turns a line number in Data into one in the whole text.
func (p Piece) LineOf(line int) int {
	if line > 1+bytes.Count(p.Data[:p.Gap], newline) || !p.JSON && line > bytes.Count(p.Data[:p.Gap], newline) {
		line += p.GapLines
	}
	return p.Line + line - 1
}

// Error is a fault in the text's layout.
type Error struct {
	Line  int
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }

// ErrCutShort means that the text ends inside a document.
var ErrCutShort = errors.New("the text ends in the middle of this JSON: was the file cut short?")

var newline = []byte{'\n'}

// Splitter cuts up one text after another, reusing its buffers.
type Splitter struct {
	window
	emit func(Piece) error
	// document collects the current document, less its items.
	document []byte
	// skipped counts the lines of prose.
	skipped int
}

// Split calls emit with each piece in order. Data is only valid in the call.
func (s *Splitter) Split(text io.Reader, emit func(Piece) error) error {
	s.window = window{source: text, buffer: s.buffer[:0], line: 1}
	s.emit, s.skipped = emit, 0
	var g gap
	for s.has(0) {
		s.step(&g)
	}
	if g.inLog {
		s.refuse(errors.New("the text ends inside a container's log: was the dump cut short?"))
	}
	return s.err
}

func (s *Splitter) send(p Piece) {
	if s.err == nil {
		s.err = s.emit(p)
	}
}
