package note_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodefit/nodefit/note"
)

func TestDocsListEachCodeOnceWithItsWeight(t *testing.T) {
	page, err := os.ReadFile("../docs/notes.md")
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (\\w+) \\|").FindAllSubmatch(page, -1) {
		got = append(got, string(row[1])+" "+string(row[2]))
	}
	for _, code := range note.Codes() {
		want = append(want, string(code)+" "+string(code.Weight()))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-code +docs):\n%s", diff)
	}
}

func TestCodeOfALaterReleaseIsAGap(t *testing.T) {
	later := note.Note{Code: "from-the-future"}
	if open := (note.Accepted{}).With(note.NoPods).Open(note.List{later, {Code: note.NoPods}, {Code: note.LikelySlip}}); len(open) != 1 || open[0] != later {
		t.Errorf("got %+v", open)
	}
}
