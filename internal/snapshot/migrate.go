package snapshot

import (
	"strings"

	"github.com/nodefit/nodefit/note"
)

// savedSentence is how a snapshot without notes words one.
type savedSentence struct {
	phrase string
	code   note.Code
}

var (
	savedWarnings = []savedSentence{
		{"the state has a Node but no pods", note.NoPods},
		{"unknown field, ignored; did you mean", note.MisspeltField},
	}
	savedAssumptions = []savedSentence{
		{"no pods were given", note.NoPods},
		{"what is missing from the input", note.PartialPods},
		{"are not used, since no Node has that name", note.OtherHost},
		{"are taken for those of the only Node", note.OtherHost},
		{"the kubelet's configuration is the default on", note.DefaultConfig},
		{"could not be read", note.ReadRefused},
	}
)

// migrate gives codes to the sentences of a Capture that has no notes.
func (c *capture) migrate() {
	if c.Notes != nil || len(c.Warnings)+len(c.Assumptions) > maxNotes {
		return
	}
	add := func(texts []string, known []savedSentence, otherwise note.Code) {
		for _, text := range texts {
			n := note.Note{Code: otherwise, Text: text}
			for _, sentence := range known {
				if n.Code == otherwise && strings.Contains(text, sentence.phrase) {
					n.Code = sentence.code
				}
			}
			switch n.Code {
			case note.NoPods:
				c.PodsUnlisted = true
				continue
			case note.PartialPods:
				n.Text = "the snapshot was made from incomplete input, as its warnings say"
			}
			c.Notes.Add(n)
		}
	}
	add(c.Warnings, savedWarnings, note.SavedWarning)
	add(c.Assumptions, savedAssumptions, note.SavedAssumption)
}
