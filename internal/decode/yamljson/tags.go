package yamljson

import (
	"bytes"
	"regexp"
)

// position is a line and a column in characters, each from 1.
type position struct{ line, column int }

var nonSpecificTag = regexp.MustCompile(`(?:&[\w-]+\s+)?!\s`)

// nonSpecificTags finds where a node may start with the tag "!". kubectl's parser
// makes a string of such a scalar, and the one used here forgets the tag.
func nonSpecificTags(document []byte) map[position]bool {
	if bytes.IndexByte(document, '!') < 0 {
		return nil
	}
	found, at, offset := map[position]bool{}, position{1, 1}, 0
	for _, match := range nonSpecificTag.FindAllIndex(document, -1) {
		for i, r := range string(document[offset:match[0]]) {
			switch {
			case r == '\r' && document[offset+i+1] == '\n':
			case r == '\n', r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
				at = position{at.line + 1, 1}
			default:
				at.column++
			}
		}
		found[at], offset = true, match[0]
	}
	return found
}
