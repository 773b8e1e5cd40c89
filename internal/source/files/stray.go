package files

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source/files/split"
	"github.com/nodefit/nodefit/note"
)

// fileProgress is what the pieces of a file have shown so far. A file in a folder
// or archive may have nothing to do with Kubernetes, so its faults wait here
// until it shows that it has.
type fileProgress struct {
	documents int
	commented bool
	// related means that some document was a Kubernetes object, or part of one.
	related bool
	// notes account for the text between the documents.
	notes note.List
	// interruption is the line of such text, until the next document has been read.
	interruption int
	// fault is the first document that is no object. unparsed means that one was no YAML or JSON.
	fault    error
	unparsed bool
}

// addText accounts for a line between documents. It is never repeated, since a
// prompt may hold a token.
func (c *collector) addText(f *file, p split.Piece) error {
	place := fmt.Sprintf("%s: line %d", f.name, p.Line)
	n := note.Newf(note.SkippedText, "%s: skipped text that is not YAML or JSON", place)
	switch {
	case c.static:
		return fmt.Errorf("%s: this is not YAML or JSON, so a kubelet would not read the file", place)
	case p.Role == split.Aside:
		n = note.Newf(note.HarmlessText, "%s: skipped text that is a prompt or a command's warning", place)
	case p.Role == split.Complaint && c.mode == stateMode:
		n = complaintNote(place, p.Data)
	case p.Role == split.Complaint:
		n.Text = place + ": the command that wrote this reports an error, so manifests may be missing"
	}
	c.file.interruption = cmp.Or(c.file.interruption, p.Line)
	if len(c.file.notes) <= maxNotes || !c.file.notes.Has(n.Code) {
		c.file.notes = append(c.file.notes, n)
	}
	return nil
}

// refuse returns a document's fault, unless that has to wait.
func (c *collector) refuse(f *file, origin objects.Origin, fault error) error {
	if isShapeFault(fault) && c.file.interruption > 0 && c.file.related {
		fault = fmt.Errorf("%w; the text on line %d interrupts the object before", fault, c.file.interruption)
	} else if isShapeFault(fault) && c.file.related {
		fault = fmt.Errorf("%w; is a stray --- above it?", fault)
	}
	c.file.fault = cmp.Or(c.file.fault, fmt.Errorf("%s: %w", origin, fault))
	return c.faultSoFar(f)
}

func isShapeFault(err error) bool { return errors.Is(err, errNoKind) || errors.Is(err, errNotObject) }

func (c *collector) faultSoFar(f *file) error {
	if !f.found || c.file.related || c.file.unparsed && f.look == likeObjects {
		return c.file.fault
	}
	return nil
}

// endFile judges a file as a whole. stop is why its text could not be cut up to the end.
func (c *collector) endFile(f *file, origin objects.Origin, stop error) error {
	if stop != nil {
		c.file.related, c.file.unparsed = c.file.related || c.list.hasObject(), true
		// It names the cause of an earlier document's fault, such as a conflict marker.
		c.file.fault = fmt.Errorf("%s: %w", origin, stop)
	}
	c.file.unparsed = c.file.unparsed || c.file.notes.Has(note.SkippedText)
	if err := c.faultSoFar(f); err != nil {
		return err
	}
	progress := c.file
	c.file, c.list = fileProgress{}, listProgress{}
	c.noteEndOfFile()
	if c.mode == stateMode {
		c.coverage.addFile(f.name)
	}
	if progress.related {
		for _, n := range progress.notes {
			c.note(n)
		}
		return nil
	}
	return c.endFileWithoutObjects(f, progress, stop)
}

func (c *collector) endFileWithoutObjects(f *file, progress fileProgress, stop error) error {
	harmless := len(progress.notes.Without(note.HarmlessText)) == 0
	faulty, stopped := progress.fault != nil, stop != nil
	var cause string
	switch {
	case f.look == likeFailure:
		cause = "holds a command's error or description, and no Kubernetes object; save objects with -o yaml or -o json"
	case f.look == likeOther && !faulty:
		return nil
	case faulty && (progress.unparsed && f.look != likeOther || errors.Is(stop, split.ErrCutShort)):
		c.note(note.Newf(note.UnreadFile, "%v", progress.fault))
		return nil
	case faulty && progress.unparsed && (stopped || !progress.notes.Has(note.SkippedText)):
		c.note(note.Newf(note.UnusedInput, "%s: skipped: it is not YAML or JSON, and shows no sign of a Kubernetes object", f.name))
		return nil //nolint:nilerr // the note accounts for the fault
	case progress.documents > 0 && f.found && (harmless || f.look == likeOther):
		return nil
	case len(progress.notes) > 0 && (!harmless || !progress.commented):
		cause = "holds no Kubernetes object, but other text; save objects with -o yaml or -o json"
		if !f.found {
			return fmt.Errorf("%s: %s", f.name, cause)
		}
	case (progress.commented || progress.documents > 0) && (f.found || c.mode == manifestMode):
		return nil // a template that rendered to nothing
	default:
		cause = "is empty: did the command that wrote it fail?"
	}
	if !f.found && c.mode == stateMode {
		return fmt.Errorf("%s: %s", f.name, cause)
	}
	c.note(note.Newf(note.UnreadFile, "%s: %s", f.name, cause))
	return nil
}
