package files

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/nodefit/nodefit/internal/decode"
	"github.com/nodefit/nodefit/internal/decode/limit"
	"github.com/nodefit/nodefit/internal/decode/yamljson"
	"github.com/nodefit/nodefit/internal/source/files/split"
)

// content is what a piece holds.
type content struct {
	// entries are the objects: a list's items, or the document itself.
	entries []entry
	// list is set for a document that is a list.
	list *list
	// entanglement is why a YAML item must be parsed with what follows it.
	entanglement error
	// values counts those of a snapshot's items.
	values int
	// ofKubernetes means that the document is an object or a list of them, or
	// part of one. unparsed means that it is not even YAML or JSON.
	ofKubernetes, unparsed bool
	err                    error
}

// list is what a list says of its items.
type list struct {
	listHead
	page page
	// valueCount is what a snapshot says that its items hold, or "".
	valueCount string
}

// decoder decodes pieces on one goroutine.
type decoder struct {
	mode    mode
	trimmer *decode.Trimmer
	// converted is scratch space for YAML turned into JSON.
	converted []byte
	// aliased counts the values that aliases have added, for all of a read's decoders.
	aliased *atomic.Int64
}

var errAliases = fmt.Errorf("aliases expand to more than the limit of %d values in the whole input", limit.AllAliasedValues)

func (d *decoder) piece(p split.Piece, head listHead) content {
	switch {
	case d.aliased.Load() > limit.AllAliasedValues:
		return content{err: errAliases, ofKubernetes: true}
	case p.Role == split.Item && p.JSON:
		return d.jsonItem(p, head)
	case p.Role == split.Item:
		return d.yamlItem(p, head)
	case p.Role == split.Document:
		data, err := d.validJSON(p)
		if err != nil {
			return content{err: err, unparsed: true}
		}
		c := d.document(data)
		// A file that starts indented has lost its head.
		c.ofKubernetes = c.ofKubernetes || (c.err != nil || c.list != nil) && p.Data[0] == ' '
		return c
	default:
		return content{}
	}
}

func (d *decoder) yamlItem(p split.Piece, head listHead) content {
	converted, aliases, err := yamljson.Append(d.converted[:0], p.Data)
	d.aliased.Add(int64(aliases.Added))
	if err != nil {
		return content{entanglement: withLine(p, err)}
	}
	if aliases.Anchors {
		return content{entanglement: fmt.Errorf("line %d: the item defines an anchor", p.Line)}
	}
	d.converted = converted
	var c content
	if c.entries, c.entanglement = d.items(converted, head.itemType); head.isSnapshot {
		c.values = decode.CountValues(converted)
	}
	return c
}

// jsonItem validates as it decodes, and looks closer only after a failure.
func (d *decoder) jsonItem(p split.Piece, head listHead) (c content) {
	data := p.Data
	if c.entries = d.item(nil, data, head.itemType); slices.ContainsFunc(c.entries, func(e entry) bool { return e.err != nil }) {
		var err error
		if data, err = d.validJSON(p); err != nil {
			return content{entries: []entry{{err: err}}}
		}
		c.entries = d.item(nil, data, head.itemType)
	}
	if head.isSnapshot {
		c.values = 1 + decode.CountValues(data)
	}
	return c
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
	var c content
	switch {
	case err != nil:
		c.err = err
	case h.isList():
		c = d.list(h)
	case h.kind == "":
		c.err = errNoKind
	case h.apiVersion == "" && h.metadata == nil && h.spec == nil && h.items == nil && h.members > 1:
		return content{err: errNotObject} // a chart's values may choose a kind
	default:
		c.entries = []entry{d.object(data, h)}
	}
	c.ofKubernetes = h.kind != "" || h.isPartOfObject()
	return c
}

var errNoKind = errors.New("kind: missing, so this is not a Kubernetes object or the file was cut short")

func (d *decoder) list(h header) content {
	if err := h.checkList(); err != nil {
		return content{err: err}
	}
	c := content{list: &list{listHead{h.itemType(), h.typeName == snapshotType}, pageOf(h), string(h.valueCount)}}
	if string(h.items) != "null" {
		c.entries, c.err = d.items(h.items, h.itemType())
	}
	if c.list.isSnapshot {
		c.values = decode.CountValues(h.items)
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
		if nested.list.page.more {
			entries = append(entries, entry{page: new(nested.list.page.holding(nested.entries))})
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
