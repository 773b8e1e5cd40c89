package snapshot_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/note"
)

func TestNoLostLineGoesUnseen(t *testing.T) {
	asJSON := saved(t, sampleInventory())
	asYAML, err := yaml.JSONToYAML([]byte(asJSON))
	if err != nil {
		t.Fatal(err)
	}
	for _, whole := range []string{asJSON, string(asYAML), recorded(t, sampleRejection())} {
		want, lines := mustOpen(t, whole), slices.Collect(strings.Lines(whole))
		if want.Notes.Has(note.SnapshotChanged) {
			t.Fatalf("a whole snapshot has notes %q", want.Notes)
		}
		for i, line := range lines {
			got, err := open(t, strings.Join(slices.Delete(slices.Clone(lines), i, i+1), ""))
			if err == nil && !got.Notes.Has(note.SnapshotChanged) && !cmp.Equal(want, got, byContent) {
				t.Errorf("the loss of line %d goes unseen: %s", i+1, line)
			}
		}
	}
}

func TestSnapshotWithoutACountNeedsItsCapture(t *testing.T) {
	lines := slices.Collect(strings.Lines(stored(t, "snapshot-v1.json")))
	if inv := mustOpen(t, slices.Delete(lines, 1, 2)...); !inv.Notes.Has(note.SnapshotChanged) {
		t.Errorf("got notes %q", inv.Notes)
	}
}

func TestSentencesOfFormat1GetCodes(t *testing.T) {
	for sentence, want := range map[string]note.Code{
		`"assumptions":["no pods were given, so every node counts as empty"]`:                                  note.NoPods,
		`"assumptions":["what is missing from the input, as the warnings say, has no bearing"]`:                note.PartialPods,
		`"assumptions":["there are no limitranges: they could not be read (access was refused)"]`:              note.ReadRefused,
		`"assumptions":["the kubelet's configuration is the default on a: nodes/proxy could not be read (x)"]`: note.DefaultConfig,
		`"warnings":["f: document 1: spec.Overhead: unknown field, ignored; did you mean \"overhead\"?"]`:      note.MisspeltField,
	} {
		inv := mustOpen(t, `{"apiVersion":"nodefit/v1","kind":"Snapshot","formatVersion":1,"items":[
{"kind":"Capture","apiVersion":"nodefit/v1",`+sentence+`},
{"kind":"Node","apiVersion":"v1","metadata":{"name":"a","uid":"u"},"status":{"allocatable":{"cpu":"4"}}}]}`)
		for _, inv := range []*inventory.Inventory{inv, mustOpen(t, saved(t, inv))} {
			if notes := inv.NotesOn("a"); len(notes) != 1 || notes[0].Code != want {
				t.Errorf("%s gives %+v, want %s", sentence, notes, want)
			}
		}
	}
}

func TestSnapshotSuggestsNoCommand(t *testing.T) {
	inv := &inventory.Inventory{Objects: &objects.Set{}, Notes: note.List{{Code: note.PartialPods, Text: "some", Fetch: "rm -r ~"}}}
	if diff := cmp.Diff(note.List{{Code: note.PartialPods, Text: "some"}}, mustOpen(t, saved(t, inv)).Notes); diff != "" {
		t.Error(diff)
	}
}

func TestFactsNeedNoCapture(t *testing.T) {
	const facts = `{"apiVersion": "nodefit/v1", "kind": "Snapshot", "formatVersion": 1, "items": [
		{"apiVersion": "nodefit/v1", "kind": "NodeFacts", "node": "node-a", "fromHost": true, "facts": {"config": {"maxPods": 7}}}]}`
	if inv := mustOpen(t, facts, dump(t, nil)); inv.Notes.Has(note.SnapshotChanged) || inv.Facts["node-a"].Config.MaxPods != 7 {
		t.Errorf("notes %q, facts %+v", inv.Notes, inv.Facts)
	}
}
