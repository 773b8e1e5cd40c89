// Package note is how nodefit accounts for input that it did not simply use: a
// default that stood in, something that is missing or contradicted, or a likely
// slip. docs/notes.md lists the codes.
package note

import (
	"fmt"
	"slices"
)

// Note is one remark on the input.
type Note struct {
	// Code is what programs compare, and what a user names to accept the note.
	Code Code `json:"code,omitempty"`
	// Text is in nodefit's words. It may name files, objects and fields.
	Text string `json:"text"`
	// Fetch is a shell command that gets what is missing, if there is one.
	Fetch string `json:"fetch,omitempty"`
	// Node is the only node that a note on the whole input concerns, if any.
	Node string `json:"node,omitempty"`
}

// FetchState is the Fetch of a note on missing Nodes or pods.
const FetchState = "kubectl get nodes,pods -A -o yaml > state.yaml  # for --state"

// Newf returns a Note with a formatted text.
func Newf(code Code, format string, args ...any) Note {
	return Note{Code: code, Text: fmt.Sprintf(format, args...)}
}

func (n Note) String() string { return n.Text }

// List holds notes in the order in which they were made.
type List []Note

// Add appends those of the notes that the list lacks.
func (l *List) Add(notes ...Note) {
	for _, n := range notes {
		if !slices.Contains(*l, n) {
			*l = append(*l, n)
		}
	}
}

// Has reports whether some note has the code.
func (l List) Has(code Code) bool {
	return slices.ContainsFunc(l, func(n Note) bool { return n.Code == code })
}

// Where returns the notes that keep accepts.
func (l List) Where(keep func(Note) bool) (kept List) {
	for _, n := range l {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// Of returns the notes of the given weights.
func (l List) Of(weights ...Weight) List {
	return l.Where(func(n Note) bool { return slices.Contains(weights, n.Code.Weight()) })
}

// Texts returns each note's text.
func (l List) Texts() (texts []string) {
	for _, n := range l {
		texts = append(texts, n.Text)
	}
	return texts
}

// On returns the notes that concern the node.
func (l List) On(node string) List {
	return l.Where(func(n Note) bool { return n.Node == "" || n.Node == node })
}

// Without returns the notes that have none of the codes.
func (l List) Without(codes ...Code) List {
	return l.Where(func(n Note) bool { return !slices.Contains(codes, n.Code) })
}
