package snapshot_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/snapshot"
)

func TestEveryKindIsRestored(t *testing.T) {
	set := &objects.Set{}
	for k := range objects.Kinds() {
		o := k.New()
		k.Label(o)
		o.SetName("one")
		o.SetResourceVersion("1")
		set.Append(o)
	}
	set.Pods[0].Spec.Containers = []v1.Container{{Name: "app"}}
	for syntax, write := range map[string]func(io.Writer, *inventory.Inventory) error{"JSON": snapshot.Write, "YAML": snapshot.WriteYAML} {
		var text strings.Builder
		if err := write(&text, &inventory.Inventory{Objects: set}); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(slices.Collect(set.All()), slices.Collect(mustOpen(t, text.String()).Objects.All())); diff != "" {
			t.Errorf("%s:\n%s", syntax, diff)
		}
	}
}
