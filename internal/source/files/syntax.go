package files

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/nodefit/nodefit/internal/decode"
	"github.com/nodefit/nodefit/internal/decode/limit"
	"github.com/nodefit/nodefit/internal/decode/yamljson"
	"github.com/nodefit/nodefit/internal/source/files/split"
)

// rejoined puts items back into the document that they were cut out of.
func rejoined(document split.Piece, items []byte) split.Piece {
	document.Data = bytes.Join([][]byte{document.Data[:document.Gap], items, document.Data[document.Gap:]}, nil)
	document.GapLines = max(0, document.GapLines-bytes.Count(items, []byte("\n")))
	return document
}

// validJSON returns a piece as valid JSON. Like kubectl, it takes what is not
// quite JSON for YAML, which allows comments and trailing commas.
func (d *decoder) validJSON(p split.Piece) ([]byte, error) {
	if len(p.Data) > limit.ObjectBytes {
		return nil, limit.ErrObjectBytes
	}
	var jsonErr error
	if p.JSON {
		if jsonErr = decode.Validate(p.Data); jsonErr == nil {
			return p.Data, nil
		}
	}
	converted, aliases, err := yamljson.Append(nil, p.Data)
	d.aliased.Add(int64(aliases.Added))
	switch {
	case err == nil:
		return converted, nil
	case jsonErr != nil:
		return nil, withLine(p, jsonErr)
	default:
		return nil, withLine(p, err)
	}
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})\s`)

// withLine gives a parser's error its line in the file, or the plainer cause behind it.
func withLine(p split.Piece, err error) error {
	if i := bytes.Index(p.Data, []byte("\x1b[")); i >= 0 {
		return &split.Error{Line: p.LineOf(1 + bytes.Count(p.Data[:i], []byte("\n"))), Cause: split.ErrColour}
	}
	if i := conflictMarker.FindIndex(p.Data); i != nil {
		return &split.Error{Line: p.LineOf(1 + bytes.Count(p.Data[:i[0]], []byte("\n"))), Cause: split.ErrConflict}
	}
	if syntax, ok := errors.AsType[*decode.SyntaxError](err); ok {
		return &split.Error{Line: p.LineOf(1 + bytes.Count(p.Data[:syntax.Offset], []byte("\n"))), Cause: err}
	}
	if syntax, ok := errors.AsType[*yamljson.Error](err); ok {
		return &split.Error{Line: p.LineOf(max(syntax.Line, 1)), Cause: err}
	}
	return err
}
