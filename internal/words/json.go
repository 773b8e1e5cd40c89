package words

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf16"
)

// PrintableJSON escapes the control characters that encoding/json lets through.
func PrintableJSON(data []byte) []byte {
	hidden := func(r rune) bool { return r > '~' && !unicode.IsPrint(r) }
	if !bytes.ContainsFunc(data, hidden) {
		return data
	}
	var escaped bytes.Buffer
	for _, r := range string(data) {
		if !hidden(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.Bytes()
}
