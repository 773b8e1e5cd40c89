package files

import (
	"bytes"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/internal/source/files/split"
)

// collector puts decoded pieces back together into documents, in input order.
type collector struct {
	results
	// decoder decodes the items that had to wait for the end of their list.
	decoder decoder
	objects int
	file    fileProgress
	list    listProgress
}

type fileProgress struct {
	documents int
	// related means that some document was a Kubernetes object.
	related bool
	prose   []string
	// oddProse means that some of it may have been meant as an object.
	oddProse bool
}

// listProgress is the items so far of a list whose end is still to come.
type listProgress struct {
	entries []entry
	// entangled is the text from the first item that cannot be parsed alone.
	entangled    []byte
	entanglement error
	untypedBytes int
}

func newCollector(m mode) *collector {
	return &collector{results: newResults(m), decoder: decoder{mode: m}}
}

func (c *collector) add(t *task) error {
	if t.warning != "" {
		c.omit(t.warning)
		return nil
	}
	origin := objects.Origin{File: t.file.name, Document: c.file.documents + 1}
	if t.end != nil {
		return c.endFile(t.file, origin, t.end.err)
	}
	if c.objects += max(len(t.entries), 1); c.objects > limit.Objects {
		return fmt.Errorf("%s: more than the limit of %d objects", origin, limit.Objects)
	}
	switch t.piece.Role {
	case split.Item:
		return c.addItem(t, origin)
	case split.Prose:
		c.file.oddProse = c.file.oddProse || !looksLikePrompt(t.piece.Data) && !bytes.HasPrefix(t.piece.Data, []byte("Warning"))
		if len(c.file.prose) <= maxWarnings {
			c.file.prose = append(c.file.prose, fmt.Sprintf("line %d: skipped text that is not YAML or JSON: %.100q", t.piece.Line, t.piece.Data))
		}
	case split.Log:
		c.partialDump(clusterInfoWarning)
	default:
		c.file.documents++
		return c.endDocument(t, origin)
	}
	return nil
}

func (c *collector) addItem(t *task, origin objects.Origin) error {
	l := &c.list
	if l.entangled == nil {
		l.entanglement = t.entanglement
	}
	if l.entanglement != nil {
		if l.entangled = append(l.entangled, t.piece.Data...); len(l.entangled) <= limit.ObjectBytes {
			return nil
		}
		origin.Item = len(l.entries) + 1
		return fmt.Errorf("%s: %w, so the rest of the list would have to be parsed as one, and it is %w", origin, l.entanglement, limit.ErrObjectBytes)
	}
	for _, e := range t.entries {
		l.untypedBytes += len(e.untyped)
	}
	if l.untypedBytes > limit.HeldBytes {
		return fmt.Errorf("%s: more than the limit of %d MiB of items have no kind; state the list's kind before them", origin, limit.HeldBytes>>20)
	}
	l.entries = append(l.entries, t.entries...)
	return nil
}

func (c *collector) endDocument(t *task, origin objects.Origin) error {
	l, document := c.list, t.content
	c.list = listProgress{}
	if l.entangled != nil {
		document = c.decoder.piece(rejoined(t.piece, l.entangled), typeName{})
	}
	if document.err != nil {
		if t.file.found && !mentionsType(t.piece.Data) && !slices.ContainsFunc(l.entries, entry.mayBeObject) {
			return nil
		}
		return fmt.Errorf("%s: %w", origin, document.err)
	}
	if t.piece.Gap > 0 && document.list == nil {
		if slices.ContainsFunc(slices.Concat(l.entries, document.entries), entry.isTyped) {
			return fmt.Errorf("%s: items: only a list has them", origin)
		}
		l.entries = nil
	}
	entries := l.entries
	entries = append(entries, document.entries...)
	giveNamespace(entries, t.file.namespace)
	if document.list == nil {
		c.file.related = c.file.related || len(entries) > 0
		return c.keepAll(entries, origin)
	}
	if t.file.found && document.list.itemType.kind == "" && !mentionsType(t.piece.Data) && !slices.ContainsFunc(entries, entry.mayBeObject) {
		return nil
	}
	c.file.related = true
	for _, warning := range document.list.warnings {
		c.omit(fmt.Sprintf("%s: %s", origin, warning))
	}
	c.typeItems(entries, document.list.itemType)
	origin.Item = 1
	return c.keepAll(entries, origin)
}

func (e entry) isTyped() bool { return e.object != nil || e.record != nil || e.infrastructure != nil }

func giveNamespace(entries []entry, namespace string) {
	for _, e := range entries {
		if _, isLimitRange := e.object.(*v1.LimitRange); (e.makesPods || isLimitRange) && e.object.GetNamespace() == "" {
			e.object.SetNamespace(namespace)
		}
	}
}

func (c *collector) typeItems(entries []entry, itemType typeName) {
	for i, e := range entries {
		switch {
		case e.untyped == nil:
		case itemType.kind == "":
			entries[i] = entry{err: errNoKind}
		default:
			entries[i] = c.decoder.item(nil, e.untyped, itemType)[0]
		}
	}
}
