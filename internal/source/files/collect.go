package files

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
		c.warn(t.warning)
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
		if len(c.file.prose) <= maxWarnings {
			c.file.prose = append(c.file.prose, fmt.Sprintf("line %d: skipped text that is not YAML or JSON: %.100q", t.piece.Line, t.piece.Data))
		}
	case split.Log:
		c.warnOnce(clusterInfoWarning)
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
		if t.file.found && !mentionsType(t.piece.Data) && !slices.ContainsFunc(l.entries, entry.isTyped) {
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
	if document.list == nil {
		c.file.related = c.file.related || len(entries) > 0
		return c.keepAll(entries, origin)
	}
	if t.file.found && document.list.itemType.kind == "" && !mentionsType(t.piece.Data) && !slices.ContainsFunc(entries, entry.isTyped) {
		return nil
	}
	c.file.related = true
	for _, warning := range document.list.warnings {
		c.warn(fmt.Sprintf("%s: %s", origin, warning))
	}
	c.typeItems(entries, document.list.itemType)
	origin.Item = 1
	return c.keepAll(entries, origin)
}

func (e entry) isTyped() bool { return e.object != nil || e.record != nil || e.infrastructure != nil }

// mentionsType tells a damaged object from a file that is something else, such
// as a chart's values or a must-gather's metrics.
func mentionsType(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	isChart := has("appVersion") || has("version:") && has("name:") && !has("metadata")
	return has("apiVersion") && !isChart || has("metadata") && has("containers")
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

const (
	clusterInfoWarning = "a cluster-info dump holds the pods of kube-system and one more namespace, unless it was taken with --all-namespaces; other pods are not counted"
	mustGatherWarning  = "a must-gather holds the pods of some namespaces only; other pods are not counted"
)

func (c *collector) endFile(f *file, origin objects.Origin, fault error) error {
	progress, l := c.file, c.list
	c.file, c.list = fileProgress{}, listProgress{}
	if fault != nil {
		// With nothing else to go by, a damaged file may have held objects.
		if f.found && !progress.related && !slices.ContainsFunc(l.entries, entry.isTyped) && !errors.Is(fault, split.ErrCutShort) {
			c.warn(fmt.Sprintf("%s: not read: %v", f.name, fault))
			return nil
		}
		return fmt.Errorf("%s: %w", origin, fault)
	}
	switch {
	case progress.related:
		for _, prose := range progress.prose {
			c.warn(f.name + ": " + prose)
		}
	case f.found && progress.documents == 0 && c.mode == stateMode:
		c.warn(f.name + ": holds no YAML or JSON document")
	case f.found:
	case len(progress.prose) > 0:
		return fmt.Errorf("%s: holds no Kubernetes object; save them with -o yaml or -o json: %s", f.name, progress.prose[0])
	case c.mode == stateMode:
		return fmt.Errorf("%s: is empty: did the command that wrote it fail?", f.name)
	}
	if name := filepath.ToSlash(f.name); f.found && strings.Contains(name, "cluster-scoped-resources/") {
		c.warnOnce(mustGatherWarning)
	} else if f.found && strings.Contains(name, "kube-system/replication-controllers.") {
		c.warnOnce(clusterInfoWarning)
	}
	return nil
}
