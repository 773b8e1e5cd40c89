package words

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf16"
)

// PrintableJSON escapes the control characters that encoding/json lets through.
func PrintableJSON(data []byte) []byte {
	if !bytes.ContainsFunc(data, isHidden) {
		return data
	}
	var escaped bytes.Buffer
	for _, r := range string(data) {
		if !isHidden(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.Bytes()
}

// isHidden leaves out the control characters of ASCII, which every encoder escapes.
func isHidden(r rune) bool { return r > '~' && !unicode.IsPrint(r) }
