package split

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

// json cuts up the object or array that starts the window.
func (s *Splitter) json() {
	document := Piece{Role: Document, JSON: true, Line: s.line}
	s.document = s.document[:0]
	if s.at(0) == '[' {
		s.collect(1)
		s.jsonItems(&document, `{"kind":"List"}`)
	} else if end, atItems := s.jsonEnd(0, true); atItems {
		s.collect(end)
		s.jsonItems(&document, string(s.document)+"]}")
		end, _ = s.jsonEnd(1, false)
		s.collect(end)
	} else {
		s.collect(end)
	}
	document.Data = s.document
	s.send(document)
}

// jsonItems cuts out an array's elements, and collects its closing bracket.
func (s *Splitter) jsonItems(document *Piece, head string) {
	s.send(Piece{Role: Head, JSON: true, Data: []byte(head), Line: document.Line})
	firstLine := s.line
	for s.take(s.pastSpace(0)); s.at(0) == '{'; {
		line := s.line
		end, _ := s.jsonEnd(0, false)
		s.send(Piece{Role: Item, JSON: true, Data: s.take(end), Line: line})
		if s.take(s.pastSpace(0)); s.at(0) != ',' {
			break
		}
		s.take(s.pastSpace(1))
	}
	document.Gap, document.GapLines = len(s.document), s.line-firstLine
	switch {
	case !s.has(0):
		s.refuse(ErrCutShort)
	case s.at(0) != ']':
		s.refuse(errors.New("invalid JSON: a list's items must be objects with commas between them"))
	default:
		s.collect(1)
	}
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, '\n': true}

// jsonEnd returns the offset past the bracket that closes depth, or at 0 the
// first one. With findItems it stops past the opening bracket of "items".
func (s *Splitter) jsonEnd(depth int, findItems bool) (end int, atItems bool) {
	const eightSpaces = 0x2020202020202020
	for i, inString := 0, false; s.has(i); {
		for text := s.text; i < len(text); {
			if inString {
				i, inString = pastString(text, i)
				continue
			}
			c := text[i]
			if i++; !structural[c] {
				continue
			}
			switch c {
			case '\n':
				for i+8 <= len(text) && binary.LittleEndian.Uint64(text[i:]) == eightSpaces {
					i += 8
				}
			case '"':
				inString = true
			case '{', '[':
				if findItems && depth == 1 && c == '[' && endsInItemsKey(text[:i-1]) {
					return i, true
				}
				if depth++; depth > limit.Depth {
					s.refuse(limit.ErrDepth)
					return 0, false
				}
			default:
				if depth--; depth == 0 {
					return i, false
				}
			}
		}
	}
	s.refuse(ErrCutShort)
	return 0, false
}

// pastString returns the offset past a string's closing quote, or where to go
// on when there is more text.
func pastString(text []byte, i int) (next int, open bool) {
	for ; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i + 1, false
		case '\\':
			i++
		}
	}
	return i, true
}

func endsInItemsKey(text []byte) bool {
	text, colon := bytes.CutSuffix(bytes.TrimSpace(text), []byte(":"))
	text, named := bytes.CutSuffix(bytes.TrimSpace(text), []byte(`"items"`))
	return colon && named && !bytes.HasSuffix(text, []byte(`\`))
}
