package predicates

import (
	"encoding/json"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// findingJSON has one member for each type of evidence, of which at most one is set.
type findingJSON struct {
	Check       string   `json:"check,omitempty"`
	Severity    Severity `json:"severity"`
	Reason      string   `json:"reason,omitempty"`
	Message     string   `json:"message,omitempty"`
	Description string   `json:"description,omitempty"`
	Text        string   `json:"text,omitempty"`

	Shortage         *shortageJSON     `json:"shortage,omitempty"`
	PortConflict     *PortConflict     `json:"portConflict,omitempty"`
	UntoleratedTaint *UntoleratedTaint `json:"untoleratedTaint,omitempty"`
	LabelMismatch    *mismatchJSON     `json:"labelMismatch,omitempty"`
	Misalignment     *Misalignment     `json:"misalignment,omitempty"`
	Placement        *placementJSON    `json:"placement,omitempty"`
	Note             *Note             `json:"note,omitempty"`
	InputNote        *note.Note        `json:"inputNote,omitempty"`
}

type shortageJSON struct {
	Shortage
	Holders []nodestate.Holder `json:"holders,omitempty"`
}

type mismatchJSON struct {
	Unmet []UnmetRequirement `json:"unmet"`
}

type placementJSON struct {
	Placement
	After nodestate.Assignments `json:"after,omitzero"`
}

// MarshalJSON writes the finding with its message and evidence. Of other pods it
// has only the namespace, name and UID. Evidence of an added check's own type is
// written as its sentence, and read back as a Note.
func (f Finding) MarshalJSON() ([]byte, error) {
	stored := findingJSON{Check: f.Check, Severity: f.Severity, Reason: f.Reason, Message: f.Message(), Description: f.description}
	if f.Evidence != nil {
		stored.Text = f.Evidence.String()
	}
	switch evidence := f.Evidence.(type) {
	case Shortage:
		stored.Shortage = &shortageJSON{Shortage: evidence}
		for _, holder := range evidence.Holders() {
			holder.Pod = footprint.Identity(holder.Pod)
			stored.Shortage.Holders = append(stored.Shortage.Holders, holder)
		}
	case PortConflict:
		evidence.Holder.Pod = footprint.Identity(evidence.Holder.Pod)
		stored.PortConflict = &evidence
	case UntoleratedTaint:
		stored.UntoleratedTaint = &evidence
	case LabelMismatch:
		stored.LabelMismatch = &mismatchJSON{evidence.Unmet()}
	case Misalignment:
		stored.Misalignment = &evidence
	case Placement:
		stored.Placement = &placementJSON{Placement: evidence}
		if evidence.After != nil {
			stored.Placement.After = append(nodestate.Assignments{}, evidence.After.Assignments()...)
		}
	case Note:
		stored.Note = &evidence
	case note.Note:
		stored.InputNote = &evidence
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Finding) UnmarshalJSON(data []byte) error {
	var stored findingJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return fmt.Errorf("reading a finding: %w", err)
	}
	if conflict := stored.PortConflict; conflict != nil && conflict.Holder.Pod == nil {
		return fmt.Errorf("reading a finding of %q: portConflict.holder.pod is missing", stored.Check)
	}
	*f = Finding{
		Check: stored.Check, Severity: stored.Severity, Reason: stored.Reason, Evidence: stored.evidence(),
		message: stored.Message, description: stored.Description,
	}
	return nil
}

func (f *findingJSON) evidence() Evidence {
	switch {
	case f.Shortage != nil:
		f.Shortage.holders = &holderList{f.Shortage.Holders}
		return f.Shortage.Shortage
	case f.PortConflict != nil:
		return *f.PortConflict
	case f.UntoleratedTaint != nil:
		return *f.UntoleratedTaint
	case f.LabelMismatch != nil:
		return LabelMismatch{stored: f.LabelMismatch}
	case f.Misalignment != nil:
		return *f.Misalignment
	case f.Placement != nil:
		if f.Placement.After != nil {
			f.Placement.Placement.After = f.Placement.After
		}
		return f.Placement.Placement
	case f.Note != nil:
		return *f.Note
	case f.InputNote != nil:
		return *f.InputNote
	case f.Text != "":
		return Note{Text: f.Text}
	}
	return nil
}

// holderList stands in for the state in a Shortage that was read from JSON.
type holderList struct{ list []nodestate.Holder }

func (h *holderList) Holders(v1.ResourceName) []nodestate.Holder { return h.list }
