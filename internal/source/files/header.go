package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodefit/nodefit/internal/decode"
)

// header is what an object's outermost members say of it.
type header struct {
	typeName
	// The members' values, which are nil where they are absent.
	items, formatVersion, valueCount, metadata, spec, status, reason []byte
	// members counts them all.
	members       int
	hasAPIVersion bool
	// stray is the name of one that no list has, and that may have swallowed part of the items.
	stray []byte
	// partial means that reading stopped at a kind that will be decoded.
	partial bool
}

// readHeader validates data, unless it stops early at a kind that m decodes.
func readHeader(data []byte, m mode) (h header, err error) {
	var fault error
	err = decode.Members(data, func(name, value []byte) bool {
		if fault = h.add(name, value); fault != nil {
			return false
		}
		k := exactKind(h.typeName)
		h.partial = k != nil && m.reads(k) && h.items == nil
		return !h.partial
	})
	if errors.Is(err, decode.ErrNotObject) {
		err = errNotObject
	}
	return h, errors.Join(fault, err)
}

var errNotObject = errors.New("is not a Kubernetes object, which has a kind and an apiVersion")

func (h *header) add(name, value []byte) error {
	switch h.members++; string(name) {
	case "kind":
		return setOnce(&h.kind, "kind", value)
	case "apiVersion":
		h.hasAPIVersion = true
		return setOnce(&h.apiVersion, "apiVersion", value)
	case "items":
		if h.items != nil {
			return errors.New("items: is given twice; put a line of --- between documents")
		}
		h.items = value
	case "formatVersion":
		h.formatVersion = value
	case "valueCount":
		h.valueCount = value
	case "metadata":
		h.metadata = value
	case "spec":
		h.spec = value
	case "status":
		h.status = value
	case "reason":
		h.reason = value
	default:
		if (value[0] == '[' || value[0] == '{') && h.items != nil {
			h.stray = name
		}
		// The decoder will doubt the spelling.
		if h.kind == "" && bytes.EqualFold(name, []byte("kind")) {
			h.kind = decode.String(value)
		} else if h.apiVersion == "" && bytes.EqualFold(name, []byte("apiVersion")) {
			h.apiVersion = decode.String(value)
		}
	}
	return nil
}

func setOnce(field *string, name string, value []byte) error {
	text := decode.String(value)
	if *field != "" && *field != text {
		return fmt.Errorf("%s: is given twice, as %.60q and %.60q; put a line of --- between documents", name, *field, text)
	}
	*field = text
	return nil
}

func (h *header) isList() bool {
	if h.kind == "" || h.typeName == snapshotType || strings.EqualFold(h.kind, "List") {
		return h.items != nil || h.kind != ""
	}
	if h.group() == snapshotType.group() {
		return false
	}
	// A custom kind such as AllowList may be no list at all.
	item := h.itemType()
	return item.kind != "" && (h.items != nil || exactKind(item) != nil) || h.items != nil && h.spec == nil && exactKind(h.typeName) == nil
}

// checkList refuses a list that is not whole or cannot be understood.
func (h *header) checkList() error {
	switch {
	case h.kind == "":
		return errors.New("the list has no kind, which kubectl prints after the items: was the file cut short?")
	case h.kind == snapshotType.kind && h.group() == snapshotType.group() && (h.typeName != snapshotType || string(h.formatVersion) != "1"):
		return fmt.Errorf("formatVersion: this nodefit reads snapshots of format 1 in %s, not %.20q in %.40q; use the release that wrote it",
			snapshotType.apiVersion, h.formatVersion, h.apiVersion)
	case h.items == nil:
		return fmt.Errorf("items: missing from this %.60q: was the file cut short?", h.kind)
	case h.stray != nil && (h.kind == "List" || exactKind(h.itemType()) != nil):
		return fmt.Errorf("%.60q: no list has this member: is it a stray line?", h.stray)
	}
	return nil
}

// isPartOfObject tells, of a document with no kind, an object that has lost it
// from something else, such as a chart's values.
func (h *header) isPartOfObject() bool {
	parts := 0
	for _, part := range [...][]byte{h.metadata, h.spec, h.status} {
		if partWords.Match(part) {
			parts++
		}
	}
	// Charts, repository indexes and other programs' settings have an apiVersion too.
	hasVersion := h.hasAPIVersion && (h.members == 1 || h.metadata != nil || h.spec != nil || h.items != nil)
	return hasVersion || containerList.Match(h.spec) || containerList.Match(h.items) || parts > 1 || parts == h.members
}

var partWords = regexp.MustCompile(`"(name|resourceVersion|nodeName|replicas|template|phase|allocatable|nodeInfo)"\s*:`)

// member returns the value at a path of member names in valid JSON, or nil.
func member(value []byte, path ...string) []byte {
	for _, wanted := range path {
		var found []byte
		_ = decode.Members(value, func(name, value []byte) bool { // What is no object has no members.
			if string(name) == wanted {
				found = value
			}
			return true
		})
		value = found
	}
	return value
}

// listHead is what a list states before its items.
type listHead struct {
	itemType typeName
	// isSnapshot means that the values of its items are to be counted.
	isSnapshot bool
}

// readListHead leaves a fault to be reported with the rest of the document.
func readListHead(head []byte) listHead {
	h, _ := readHeader(head, 0)
	if h.apiVersion == "" {
		return listHead{}
	}
	return listHead{h.itemType(), h.apiVersion == snapshotType.apiVersion}
}
