package split

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

const byteOrderMark = "\uFEFF"

// gap is the state of the text between two documents.
type gap struct {
	// inProse means that the current run of prose has been reported.
	inProse   bool
	inLog     bool
	commented bool
}

// step consumes one document, or one line between documents.
func (s *Splitter) step(g *gap) {
	switch {
	case g.inLog:
		g.inLog = !bytes.Contains(s.take(s.lineEnd(0)), []byte("==== END logs for container "))
	case s.text[0] == '\n':
		s.take(len(s.text) - len(bytes.TrimLeft(s.text, "\n")))
	case s.startsWith(0, byteOrderMark):
		// Each of several files that were joined may have brought its own.
		s.take(len(byteOrderMark))
	case s.atMarker(0):
		s.take(3)
		*g = gap{}
	case s.atJSON():
		s.take(s.pastSpace(0))
		s.json()
		*g = gap{}
	default:
		s.stepLine(g)
	}
}

// atJSON tells JSON from YAML's flow style, and from a prompt in brackets.
func (s *Splitter) atJSON() bool {
	start := 0
	for s.at(start) == ' ' || s.at(start) == '\t' {
		start++
	}
	if s.at(start) == '[' {
		if start = s.pastSpace(start + 1); s.at(start) == ']' {
			return true
		}
	}
	return s.at(start) == '{' && s.at(s.pastSpace(start+1)) == '"'
}

func (s *Splitter) stepLine(g *gap) {
	line := s.peekLine()
	text := bytes.Trim(line, " \t\r\n")
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		s.refuse(errors.New("this is not text in UTF-8, nor in UTF-16 with a byte-order mark"))
	case len(bytes.TrimSpace(text)) == 0, bytes.HasPrefix(line, []byte("%YAML ")):
	case isComment(text):
		if !g.commented {
			g.commented = true
			s.send(Piece{Role: Comment, Line: s.line})
		}
	case bytes.HasPrefix(line, []byte("==== START logs for container ")):
		g.inLog = true
		s.send(Piece{Role: Log, Line: s.line})
	case text[0] == '#' || !isProse(text):
		s.yaml()
		*g = gap{}
		return
	default:
		s.prose(g, text)
	}
	s.take(len(line))
}

// prose consumes no text. It says what a line is that is not YAML or JSON.
func (s *Splitter) prose(g *gap, text []byte) {
	s.skipped++
	switch role, err := roleOf(text); {
	case s.skipped > limit.SkippedLines:
		s.refuse(fmt.Errorf("more than the limit of %d lines are not YAML or JSON", limit.SkippedLines))
	case err != nil:
		s.refuse(err)
	case role == Prose && g.inProse, role == Comment:
	default:
		g.inProse = role == Prose
		s.send(Piece{Role: role, Data: text, Line: s.line})
	}
}

// isComment is false if one of YAML's rarer line breaks ends the comment early.
func isComment(text []byte) bool {
	return text[0] == '#' && !bytes.ContainsAny(text, "\r\u0085\u2028\u2029")
}

var leadingKey = regexp.MustCompile(`^["']?([\w./<$-]+)["']?[ \t]*:(?:\s|$)`)

// keyOf returns the one-word key that line starts with, or "".
func keyOf(line []byte) string {
	if match := leadingKey.FindSubmatch(line[:min(len(line), 400)]); match != nil {
		return string(match[1])
	}
	return ""
}

func opensObject(key string) bool {
	return strings.EqualFold(key, "apiVersion") || strings.EqualFold(key, "kind")
}

var (
	// Keys that Helm and kubectl print around documents.
	proseKeys  = []string{"Pulled", "Digest", "WARNING", "Warning", "warning", "Error", "error"}
	yamlSyntax = regexp.MustCompile(`^([-?:](\s|$)|[{}\]]|\[\s*($|\{)|&\w|!!)`)
)

// isProse reports whether text cannot be the start of a line of an object.
func isProse(text []byte) bool {
	if key := keyOf(text); key != "" {
		return slices.Contains(proseKeys, key)
	}
	return !yamlSyntax.Match(text[:min(len(text), 400)])
}
