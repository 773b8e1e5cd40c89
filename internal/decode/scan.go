package decode

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

// SyntaxError reports text that is not JSON.
type SyntaxError struct {
	Offset int
	cause  string
}

func (e *SyntaxError) Error() string { return "invalid JSON: " + e.cause }

// scanner walks JSON and validates all that it passes. After its first error
// it stands at the end of the data, so that every loop over it stops.
type scanner struct {
	data  []byte
	pos   int
	depth int
	err   error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.pos = len(s.data)
}

func (s *scanner) expected(what string) {
	switch {
	case s.err != nil:
	case s.pos >= len(s.data):
		s.fail(&SyntaxError{len(s.data), "the text ends where " + what + " should follow"})
	default:
		found, _ := utf8.DecodeRune(s.data[s.pos:])
		s.fail(&SyntaxError{s.pos, fmt.Sprintf("found %q instead of %s", found, what)})
	}
}

const (
	eachByte    = 0x0101010101010101
	eightSpaces = ' ' * eachByte
)

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	data, i := s.data, s.pos
	for i < len(data) {
		c := data[i]
		if c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			s.pos = i
			return c
		}
		for i++; i+8 <= len(data) && binary.LittleEndian.Uint64(data[i:]) == eightSpaces; {
			i += 8
		}
	}
	s.pos = i
	return 0
}

// enter steps over the opening bracket that peek has just returned, and
// reports whether anything comes before the closing one.
func (s *scanner) enter(closing byte) bool {
	s.pos++
	if s.peek() == closing {
		s.pos++
		return false
	}
	if s.depth++; s.depth > limit.Depth {
		s.fail(limit.ErrDepth)
	}
	return s.err == nil
}

// next reports whether another member or element follows.
func (s *scanner) next(closing byte) bool {
	switch s.peek() {
	case ',':
		s.pos++
		return true
	case closing:
		s.pos++
		s.depth--
	default:
		s.expected("',' or '" + string(closing) + "'")
	}
	return false
}

// key reads a member's name and colon. It returns the name and its spelling.
func (s *scanner) key() (name, quoted []byte) {
	if s.peek() != '"' {
		s.expected("a quoted name")
		return nil, nil
	}
	start := s.pos
	name = s.text()
	quoted = s.data[start:s.pos]
	if s.peek() != ':' {
		s.expected("':'")
		return nil, nil
	}
	s.pos++
	return name, quoted
}

// text reads the string that peek has just found, and returns its value.
func (s *scanner) text() []byte {
	start := s.pos
	verbatim := s.skipString()
	if s.err != nil {
		return nil
	}
	if verbatim {
		return s.data[start+1 : s.pos-1]
	}
	var value string
	if err := json.Unmarshal(s.data[start:s.pos], &value); err != nil {
		s.fail(err)
	}
	return []byte(value)
}

var ordinary = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// skipString reports whether the string is ASCII without escapes.
func (s *scanner) skipString() (verbatim bool) {
	data, i := s.data, s.pos+1
	for verbatim = true; ; verbatim = false {
		for i < len(data) && ordinary[data[i]] {
			i++
		}
		switch {
		case i == len(data) || data[i] < ' ':
			s.pos = i
			s.expected("a closing quote")
			return false
		case data[i] == '"':
			s.pos = i + 1
			return verbatim
		case data[i] != '\\':
			i++
		case escapeLength(data[i:]) == 0:
			s.pos = i + 1
			s.expected("an escape sequence")
			return false
		default:
			i += escapeLength(data[i:])
		}
	}
}

func escapeLength(escape []byte) int {
	if len(escape) < 2 {
		return 0
	}
	switch escape[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	case 'u':
		if len(escape) >= 6 && len(bytes.TrimLeft(escape[2:6], "0123456789abcdefABCDEF")) == 0 {
			return 6
		}
	}
	return 0
}

// skip steps over one value and returns its text.
func (s *scanner) skip() []byte {
	first := s.peek()
	start := s.pos
	switch first {
	case '"':
		s.skipString()
	case '{':
		for more := s.enter('}'); more; more = s.next('}') {
			s.key()
			s.skip()
		}
	case '[':
		for more := s.enter(']'); more; more = s.next(']') {
			s.skip()
		}
	default:
		s.skipLiteral()
	}
	return s.data[start:s.pos]
}

func (s *scanner) skipLiteral() {
	end, digits := s.pos, true
	for ; end < len(s.data); end++ {
		c := s.data[end]
		if c <= ' ' || c == ',' || c == '}' || c == ']' || c == '"' || c == '[' || c == '{' {
			break
		}
		digits = digits && '0' <= c && c <= '9'
	}
	word := s.data[s.pos:end]
	switch {
	case digits && len(word) > 0 && (word[0] != '0' || len(word) == 1):
	case string(word) == "true", string(word) == "false", string(word) == "null":
	case !json.Valid(word):
		s.expected("a value")
		return
	}
	s.pos = end
}

// finish returns the first error, which may be that text is left over.
func (s *scanner) finish() error {
	if s.peek(); s.pos < len(s.data) {
		s.expected("the end")
	}
	return s.err
}
