package files

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/nodefit/nodefit/internal/source/files/decode"
)

// header is what an object's outermost members say of it.
type header struct {
	typeName
	// The members' values, which are nil where they are absent.
	items, formatVersion, metadata, spec, status, message []byte
	warnings                                              []string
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
		h.partial = k != nil && k.modes&m != 0 && h.items == nil
		return !h.partial
	})
	if errors.Is(err, decode.ErrNotObject) {
		err = errNotObject
	}
	return h, errors.Join(fault, err)
}

var errNotObject = errors.New("is not a Kubernetes object, which has a kind and an apiVersion")

func (h *header) add(name, value []byte) error {
	switch string(name) {
	case "kind":
		return setOnce(&h.kind, "kind", value)
	case "apiVersion":
		return setOnce(&h.apiVersion, "apiVersion", value)
	case "items":
		if h.items != nil {
			return errors.New("items: is given twice; put a line of --- between documents")
		}
		h.items = value
	case "formatVersion":
		h.formatVersion = value
	case "metadata":
		h.metadata = value
	case "spec":
		h.spec = value
	case "status":
		h.status = value
	case "message":
		h.message = value
	default:
		// The decoder will warn of the spelling.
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
	}
	if decode.String(member(h.metadata, "continue")) != "" {
		h.warnings = append(h.warnings, "this is only one page of a longer list (metadata.continue is set), so objects are missing")
	}
	return nil
}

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

// headItemType returns the item type that a list states before its items. A
// fault in the head is reported with the rest of the document.
func headItemType(head []byte) typeName {
	h, _ := readHeader(head, 0)
	if h.apiVersion == "" {
		return typeName{}
	}
	return h.itemType()
}
