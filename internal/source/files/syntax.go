package files

import (
	"bytes"
	"errors"

	"github.com/nodefit/nodefit/internal/source/files/decode"
	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/internal/source/files/split"
	"github.com/nodefit/nodefit/internal/source/files/yamljson"
)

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
