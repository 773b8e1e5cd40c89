package split

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/nodefit/nodefit/internal/decode/limit"
	"github.com/nodefit/nodefit/internal/decode/yamljson"
)

// yamlDocument is what is known of the document being collected.
type yamlDocument struct {
	piece Piece
	// firstKey opens the document. If it comes again after the kind and the
	// metadata, another output was appended with no marker between them.
	firstKey             string
	hasKind, hasMetadata bool
	// tangled means that a line at the margin turned out to be inside a quoted
	// scalar or flow collection, so only a marker can end the document.
	tangled bool
}

var itemsKey = regexp.MustCompile(`^items:( +#[^\r]*| *)\r?\n$`)

func (s *Splitter) yaml() {
	d := yamlDocument{piece: Piece{Role: Document, Line: s.line}, firstKey: keyOf(s.peekLine())}
	s.document = s.document[:0]
	for s.has(0) && !s.atMarker(0) && !s.startsWith(0, byteOrderMark) {
		line := s.peekLine()
		atMargin := !isSpace(line[0]) && line[0] != '#' && !d.tangled
		if atMargin && s.endsDocument(&d, line) {
			break
		}
		s.collect(len(line))
		if atMargin && d.piece.Gap == 0 && itemsKey.Match(line) {
			s.yamlItems(&d)
		}
	}
	d.piece.Data = s.document
	s.send(d.piece)
}

func (s *Splitter) collect(n int) {
	if s.document = append(s.document, s.take(n)...); len(s.document) > limit.ObjectBytes {
		s.refuse(limit.ErrObjectBytes)
	}
}

func (s *Splitter) endsDocument(d *yamlDocument, line []byte) bool {
	key := keyOf(line)
	repeats := key == d.firstKey && opensObject(key) && d.hasKind && d.hasMetadata
	d.hasKind = d.hasKind || key == "kind"
	d.hasMetadata = d.hasMetadata || key == "metadata" || key == "items"
	if len(s.document) == 0 || !repeats && !isProse(line) {
		return false
	}
	_, _, err := yamljson.Append(nil, s.document)
	d.tangled = err != nil
	return !d.tangled
}

// yamlItems cuts out the block sequence that follows the "items" key.
func (s *Splitter) yamlItems(d *yamlDocument) {
	for s.has(0) {
		line := s.peekLine()
		if text := bytes.TrimSpace(line); len(text) > 0 && !isComment(text) {
			break
		}
		s.collect(len(line))
	}
	indent := 0
	for s.at(indent) == ' ' {
		indent++
	}
	if !s.atDash(0, indent) {
		return
	}
	head, aliases, err := yamljson.Append(nil, s.document)
	if d.tangled = err != nil || aliases.Anchors; d.tangled {
		return
	}
	s.send(Piece{Role: Head, JSON: true, Data: head, Line: d.piece.Line})
	firstLine := s.line
	for s.atDash(0, indent) {
		line := s.line
		s.send(Piece{Role: Item, Data: s.take(s.yamlItemEnd(indent)), Line: line})
	}
	d.piece.Gap, d.piece.GapLines = len(s.document), s.line-firstLine
}

// atDash reports whether the line at offset starts an entry at indent.
func (s *Splitter) atDash(offset, indent int) bool {
	return s.at(offset+indent) == '-' && s.endsWord(offset+indent+1) &&
		!slices.ContainsFunc(s.text[offset:offset+indent], func(c byte) bool { return c != ' ' })
}

func (s *Splitter) yamlItemEnd(indent int) int {
	for end := s.lineEnd(0); ; end = s.lineEnd(end) {
		if !s.has(end) || s.atDash(end, indent) {
			return end
		}
		if c := s.text[end]; !isSpace(c) && c != '#' && !s.atDash(end, 0) {
			return end
		}
	}
}
