package snapshot_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/nodefit/nodefit/internal/snapshot"
	"github.com/nodefit/nodefit/internal/source/files"
	"github.com/nodefit/nodefit/lifecycle"
)

// Whatever opens can be judged and saved again.
func FuzzSnapshot(f *testing.F) {
	stored, _ := filepath.Glob("testdata/*.json")
	for _, name := range stored {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := files.Reader{Stdin: bytes.NewReader(data)}.State(t.Context(), "-")
		if err != nil {
			return
		}
		inv, err := snapshot.Inventory(set)
		if err != nil {
			return
		}
		for _, node := range inv.Objects.Nodes {
			state := stateOf(inv, node)
			if decisions, _ := lifecycle.New().Restart(state); len(decisions) != len(state.Pods()) {
				t.Errorf("%d decisions for %d pods", len(decisions), len(state.Pods()))
			}
		}
		if err := snapshot.Write(io.Discard, inv); err != nil {
			t.Error(err)
		}
	})
}
