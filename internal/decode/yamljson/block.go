package yamljson

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

// maxKeyLength is below the length at which the parser stops seeing a key.
const maxKeyLength = 1000

// block converts the block style that kubectl prints, line by line and without
// building a tree. It gives up at anything else, valid or not: anchors, tags,
// flow collections, tabs, trailing comments. The parser then decides.
type block struct {
	out []byte
	// line is what is left of the current line, and starts at column. At the
	// end of the text, column is -1.
	line   []byte
	column int
	// rest is the text after the current line.
	rest  []byte
	depth int
	// folded is scratch space for a scalar that spans lines.
	folded []byte
}

func appendBlock(out, document []byte) (converted []byte, sure bool) {
	if !onlyOrdinaryCharacters(document) {
		return nil, false
	}
	b := block{out: out, rest: document}
	b.advance()
	sure = b.column >= 0 && b.collection() && b.column < 0
	return b.out, sure
}

// onlyOrdinaryCharacters rules out tabs, control characters, a byte-order mark
// and every line break but LF and CRLF.
func onlyOrdinaryCharacters(text []byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i := 0; i < len(text); {
		if i+8 <= len(text) {
			// With every byte in 0x20 to 0x7e, neither sum sets a high bit.
			if word := binary.LittleEndian.Uint64(text[i:]); ((word-' '*ones)|(word+ones)|word)&highs == 0 {
				i += 8
				continue
			}
		}
		for i < len(text) && ' ' <= text[i] && text[i] <= '~' {
			i++
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		switch {
		case size == 0, r == '\n', r == '\r' && i < len(text) && text[i] == '\n':
		case r < 0xa0, r == 0x2028, r == 0x2029, r == 0xfeff, 0xfffd <= r && r <= 0xffff:
			return false
		}
	}
	return true
}

// cutLine returns the first line's indentation and its text after that.
func cutLine(text []byte) (indent int, line, rest []byte) {
	line = text
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		line, rest = text[:end], text[end+1:]
		if end > 0 && line[end-1] == '\r' {
			line = line[:end-1]
		}
	}
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent, line[indent:], rest
}

// advance moves to the next line that is neither blank nor a comment.
func (b *block) advance() {
	for len(b.rest) > 0 {
		b.column, b.line, b.rest = cutLine(b.rest)
		if len(b.line) > 0 && b.line[0] != '#' {
			return
		}
	}
	b.column, b.line = -1, nil
}

// consume drops n bytes of the line and the spaces after them.
func (b *block) consume(n int) {
	for n < len(b.line) && b.line[n] == ' ' {
		n++
	}
	b.line, b.column = b.line[n:], b.column+n
}

func (b *block) atDash() bool {
	return len(b.line) > 0 && b.line[0] == '-' && (len(b.line) == 1 || b.line[1] == ' ')
}

func (b *block) collection() (sure bool) {
	if b.depth++; b.depth >= limit.Depth {
		return false
	}
	if b.atDash() {
		sure = b.sequence()
	} else {
		sure = b.mapping()
	}
	b.depth--
	return sure
}

func (b *block) sequence() bool {
	indent := b.column
	b.out = append(b.out, '[')
	for b.column == indent && b.atDash() {
		b.consume(1)
		if len(b.line) == 0 {
			return false
		}
		if b.atDash() || keyLength(b.line) > 0 {
			if !b.collection() {
				return false
			}
		} else if !b.scalar(indent) {
			return false
		}
		b.out = append(b.out, ',')
	}
	b.out = closeWith(b.out, ']')
	return b.column <= indent
}

func (b *block) mapping() bool {
	indent := b.column
	b.out = append(b.out, '{')
	for b.column == indent {
		if !b.key() || !b.mappingValue(indent) {
			return false
		}
		b.out = append(b.out, ',')
	}
	b.out = closeWith(b.out, '}')
	return b.column < indent
}

func (b *block) mappingValue(indent int) bool {
	if len(b.line) > 0 {
		return b.scalar(indent)
	}
	if b.advance(); b.column > indent || b.column == indent && b.atDash() {
		return b.collection()
	}
	b.out = append(b.out, "null"...)
	return true
}

func (b *block) key() bool {
	length := keyLength(b.line)
	if length == 0 || length > maxKeyLength {
		return false
	}
	key := b.line[:length]
	if key[0] == '"' || key[0] == '\'' {
		key = key[1 : length-1]
	} else if _, literal := appendLiteral(b.out, key); literal || key[length-1] == ' ' {
		return false
	}
	b.out = append(appendString(b.out, key), ':')
	b.consume(length + 1)
	return true
}

// keyLength returns the length of the simple key that starts line, or 0.
func keyLength(line []byte) int {
	if quote := line[0]; quote == '"' || quote == '\'' {
		length := bytes.IndexByte(line[1:], quote) + 2
		if length < 2 || !colonAt(line, length) || bytes.IndexByte(line[:length], '\\') >= 0 {
			return 0
		}
		return length
	}
	if length := plainLength(line); startsPlain(line) && colonAt(line, length) {
		return length
	}
	return 0
}

func colonAt(line []byte, i int) bool {
	return i < len(line) && line[i] == ':' && (i+1 == len(line) || line[i+1] == ' ')
}

// plainLength returns how far an unquoted scalar reaches in line.
func plainLength(line []byte) int {
	for i, c := range line {
		if c == ':' && colonAt(line, i) || c == '#' && (i == 0 || line[i-1] == ' ') {
			return i
		}
	}
	return len(line)
}

func startsPlain(line []byte) bool {
	switch line[0] {
	case '-':
		return len(line) > 1 && line[1] != ' ' && !isMarker(line)
	case '.':
		return !isMarker(line)
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`', '<':
		return false
	default:
		return true
	}
}

func isMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) && (len(line) == 3 || line[3] == ' ')
}
