package files

import (
	"bytes"
	"fmt"

	"github.com/nodefit/nodefit/internal/source/files/split"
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
