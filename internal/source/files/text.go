package files

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodefit/nodefit/internal/source/files/limit"
)

// Text returns pasted or saved text in UTF-8, with LF line endings.
func Text(data []byte) (string, error) {
	if len(data) > limit.HeldBytes {
		return "", fmt.Errorf("the text is larger than the limit of %d MiB", limit.HeldBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// printable keeps a file's name from putting control sequences on a terminal.
func printable(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
