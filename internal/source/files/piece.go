package files

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/nodefit/nodefit/internal/source/files/decode"
	"github.com/nodefit/nodefit/internal/source/files/split"
	"github.com/nodefit/nodefit/internal/source/files/yamljson"
)

// content is what a piece holds.
type content struct {
	// entries are the objects: a list's items, or the document itself.
	entries []entry
	// list is set for a document that is a list.
	list *list
	// entanglement is why a YAML item must be parsed with what follows it.
	entanglement error
	err          error
}

// list is what a list says of its items.
type list struct {
	itemType typeName
	warnings []string
}

// decoder decodes pieces on one goroutine.
type decoder struct {
	mode    mode
	trimmer *decode.Trimmer
	// converted is scratch space for YAML turned into JSON.
	converted []byte
}

func (d *decoder) piece(p split.Piece, itemType typeName) content {
	switch {
	case p.Role == split.Item && p.JSON:
		return d.jsonItem(p, itemType)
	case p.Role == split.Item:
		return d.yamlItem(p, itemType)
	case p.Role == split.Document:
		data, err := validJSON(p)
		if err != nil {
			return content{err: err}
		}
		return d.document(data)
	default:
		return content{}
	}
}

func (d *decoder) yamlItem(p split.Piece, itemType typeName) content {
	converted, anchors, err := yamljson.Append(d.converted[:0], p.Data)
	if err != nil {
		return content{entanglement: withLine(p, err)}
	}
	if anchors {
		return content{entanglement: fmt.Errorf("line %d: the item defines an anchor", p.Line)}
	}
	d.converted = converted
	entries, err := d.items(converted, itemType)
	return content{entries: entries, entanglement: err}
}

// jsonItem validates as it decodes, and looks closer only after a failure.
func (d *decoder) jsonItem(p split.Piece, itemType typeName) content {
	entries := d.item(nil, p.Data, itemType)
	if slices.ContainsFunc(entries, func(e entry) bool { return e.err != nil }) {
		data, err := validJSON(p)
		if err != nil {
			return content{entries: []entry{{err: err}}}
		}
		entries = d.item(nil, data, itemType)
	}
	return content{entries: entries}
}

func (d *decoder) document(data []byte) content {
	if string(data) == "null" || string(data) == "{}" {
		return content{}
	}
	if data[0] == '[' {
		entries, err := d.items(data, typeName{})
		return content{entries: entries, list: &list{}, err: err}
	}
	h, err := readHeader(data, 0)
	switch {
	case err != nil:
		return content{err: err}
	case h.isList():
		return d.list(h)
	case h.kind == "":
		return content{err: errNoKind}
	default:
		return content{entries: []entry{d.object(data, h)}}
	}
}

var errNoKind = errors.New("kind: missing, so this is not a Kubernetes object or the file was cut short")

func (d *decoder) list(h header) content {
	if err := h.checkList(); err != nil {
		return content{err: err}
	}
	c := content{list: &list{h.itemType(), h.warnings}}
	if string(h.items) != "null" {
		c.entries, c.err = d.items(h.items, h.itemType())
	}
	return c
}

func (d *decoder) items(array []byte, itemType typeName) (entries []entry, err error) {
	err = decode.Elements(array, func(item []byte) {
		if len(entries) == 0 || entries[len(entries)-1].err == nil {
			entries = d.item(entries, item, itemType)
		}
	})
	if err != nil {
		err = fmt.Errorf("items: %w", err)
	}
	return entries, err
}

// item appends the entry for a list's item, or several if it is a list itself.
func (d *decoder) item(entries []entry, data []byte, itemType typeName) []entry {
	h, err := readHeader(data, d.mode)
	switch {
	case err != nil:
		return append(entries, entry{err: err})
	case h.kind != "" && h.isList():
		nested := d.list(h)
		if nested.err != nil {
			return append(entries, entry{err: nested.err})
		}
		if len(nested.list.warnings) > 0 {
			entries = append(entries, entry{warnings: nested.list.warnings})
		}
		for _, e := range nested.entries {
			if e.untyped != nil {
				e = entry{err: errNoKind}
			}
			entries = append(entries, e)
		}
		return entries
	case h.kind == "" && itemType.kind == "":
		return append(entries, entry{untyped: bytes.Clone(data)})
	case h.kind == "":
		h.typeName = itemType
	case h.apiVersion == "" && h.kind == itemType.kind:
		h.apiVersion = itemType.apiVersion
	}
	return append(entries, d.object(data, h))
}
