package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodefit/nodefit/internal/source/files/decode"
	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/internal/source/files/split"
	"github.com/nodefit/nodefit/internal/source/files/yamljson"
)

// Document returns as JSON the one YAML or JSON document that a file holds,
// such as a kubelet configuration. A file with no document gives "null".
// Duplicate keys are kept, in order.
func Document(name string, data []byte) (jsonBytes []byte, err error) {
	var documents [][]byte
	var items []byte
	prose := false
	err = new(split.Splitter).Split(asUTF8(bytes.NewReader(data)), func(p split.Piece) error {
		switch p.Role {
		case split.Item:
			if p.JSON && len(items) > 0 {
				items = append(items, ',')
			}
			items = append(items, p.Data...)
		case split.Document:
			converted, err := validJSON(rejoined(p, items))
			documents, items = append(documents, converted), nil
			return err
		case split.Prose, split.Log:
			// Around a configuration only a prompt is likely. Any other stray
			// line may be a setting that was typed wrongly.
			if prose = true; !looksLikePrompt(p.Data) {
				return &split.Error{Line: p.Line, Cause: fmt.Errorf("%.60q is not YAML or JSON", p.Data)}
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", printable(name), err)
	case len(documents) == 1:
		return documents[0], nil
	case len(documents) == 0 && !prose:
		return []byte("null"), nil
	default:
		return nil, fmt.Errorf("%s: holds %d documents instead of one", printable(name), len(documents))
	}
}

func looksLikePrompt(line []byte) bool {
	return bytes.ContainsAny(line, "$#%>❯➜") || bytes.HasPrefix(line, []byte("```"))
}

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

// rejoined puts items back into the document that they were cut out of.
func rejoined(document split.Piece, items []byte) split.Piece {
	document.Data = bytes.Join([][]byte{document.Data[:document.Gap], items, document.Data[document.Gap:]}, nil)
	document.GapLines = max(0, document.GapLines-bytes.Count(items, []byte("\n")))
	return document
}

// validJSON returns a piece as valid JSON. Like kubectl, it takes what is not
// quite JSON for YAML, which allows comments and trailing commas.
func validJSON(p split.Piece) ([]byte, error) {
	if len(p.Data) > limit.ObjectBytes {
		return nil, limit.ErrObjectBytes
	}
	var jsonErr error
	if p.JSON {
		if jsonErr = decode.Validate(p.Data); jsonErr == nil {
			return p.Data, nil
		}
	}
	converted, _, err := yamljson.Append(nil, p.Data)
	switch {
	case err == nil:
		return converted, nil
	case jsonErr != nil:
		return nil, withLine(p, jsonErr)
	default:
		return nil, withLine(p, err)
	}
}

// withLine gives a parser's error its line in the file.
func withLine(p split.Piece, err error) error {
	if syntax, ok := errors.AsType[*decode.SyntaxError](err); ok {
		return &split.Error{Line: p.LineOf(1 + bytes.Count(p.Data[:syntax.Offset], []byte("\n"))), Cause: err}
	}
	if syntax, ok := errors.AsType[*yamljson.Error](err); ok {
		return &split.Error{Line: p.LineOf(max(syntax.Line, 1)), Cause: err}
	}
	return err
}
