package yamljson

import "bytes"

// scalar converts the value that starts on the current line, inside a
// collection at the given indentation, and moves to the line after it.
func (b *block) scalar(indent int) (sure bool) {
	switch string(b.line) {
	case "{}", "[]":
		b.out, sure = append(b.out, b.line...), true
	case "|", "|-":
		sure = b.literal(indent, len(b.line) == 1)
	default:
		if quote := b.line[0]; quote == '"' || quote == '\'' {
			sure = b.quoted(indent, quote)
		} else {
			sure = startsPlain(b.line) && b.plain(indent)
		}
	}
	b.advance()
	return sure
}

func (b *block) plain(indent int) bool {
	text := b.line
	if !whollyPlain(text) {
		return false
	}
	for first := true; b.continues(indent); first = false {
		_, b.line, b.rest = cutLine(b.rest)
		if len(b.line) == 0 || !whollyPlain(b.line) {
			return false
		}
		if first {
			b.folded = append(b.folded[:0], text...)
		}
		b.folded = append(append(b.folded, ' '), b.line...)
		text = b.folded
	}
	b.out = appendPlain(b.out, text)
	return true
}

func whollyPlain(line []byte) bool {
	return plainLength(line) == len(line) && line[len(line)-1] != ' '
}

// continues reports whether the next line is indented by more than indent.
func (b *block) continues(indent int) bool {
	if len(b.rest) <= indent {
		return false
	}
	for i := indent; i >= 0; i-- {
		if b.rest[i] != ' ' {
			return false
		}
	}
	return true
}

// literal converts a "|" scalar, which may keep its last line break.
func (b *block) literal(indent int, keepBreak bool) bool {
	margin, first, _ := cutLine(b.rest)
	if margin <= indent || len(first) == 0 {
		return false
	}
	b.out = append(b.out, '"')
	breaks := 0
	for len(b.rest) > 0 {
		spaces, line, rest := cutLine(b.rest)
		if len(line) > 0 && spaces < margin {
			break
		}
		if len(rest) == 0 && b.rest[len(b.rest)-1] != '\n' {
			return false
		}
		if len(line) > 0 || spaces > margin {
			for ; breaks > 0; breaks-- {
				b.out = append(b.out, `\n`...)
			}
			b.out = appendEscaped(b.out, b.rest[margin:spaces+len(line)])
		}
		breaks++
		b.rest = rest
	}
	if keepBreak {
		b.out = append(b.out, `\n`...)
	}
	b.out = append(b.out, '"')
	return true
}

func (b *block) quoted(indent int, quote byte) bool {
	b.out = append(b.out, '"')
	for line := b.line[1:]; ; {
		ending := b.quotedLine(line, quote)
		if ending == closed {
			b.out = append(b.out, '"')
			return true
		}
		if ending == unsure || !b.continues(indent) {
			return false
		}
		if _, line, b.rest = cutLine(b.rest); len(line) == 0 {
			return false
		}
		if ending == foldedBreak {
			b.out = append(b.out, ' ')
		}
	}
}

// ending is the way that a line of a quoted scalar ends.
type ending int

const (
	unsure ending = iota
	closed
	foldedBreak
	escapedBreak
)

func (b *block) quotedLine(line []byte, quote byte) ending {
	start := 0
	for i := 0; i < len(line); i++ {
		c := line[i]
		if c != quote && (c != '\\' || quote == '\'') {
			continue
		}
		b.out = appendEscaped(b.out, line[start:i])
		switch last := i+1 == len(line); {
		case last && c == quote:
			return closed
		case last:
			return escapedBreak
		case c == '\'' && line[i+1] == '\'', c == '\\' && line[i+1] == ' ':
			b.out = append(b.out, line[i+1])
		case c == '\\' && bytes.IndexByte([]byte(`"\nrt`), line[i+1]) >= 0:
			b.out = append(b.out, line[i:i+2]...)
		default:
			return unsure
		}
		i++
		start = i + 1
	}
	b.out = appendEscaped(b.out, bytes.TrimRight(line[start:], " "))
	return foldedBreak
}
