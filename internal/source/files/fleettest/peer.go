package fleettest

import (
	"os"
	"path/filepath"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// Formats are those that Save takes.
var Formats = []string{"json", "yaml"}

// Save writes the fleet to a temporary file, and returns its path.
func (f Fleet) Save(tb testing.TB, format string) string {
	tb.Helper()
	file, err := os.Create(filepath.Join(tb.TempDir(), "dump."+format))
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	write := f.WriteJSON
	if format == "yaml" {
		write = f.WriteYAML
	}
	if err := write(file); err != nil {
		tb.Fatal(err)
	}
	return file.Name()
}

// DecodeWithAPIMachinery decodes a List and then its items, as most tools do.
func DecodeWithAPIMachinery(tb testing.TB, path string) []runtime.Object {
	tb.Helper()
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		tb.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	var list v1.List
	if _, _, err := decoder.Decode(data, nil, &list); err != nil {
		tb.Fatal(err)
	}
	items := make([]runtime.Object, len(list.Items))
	for i, item := range list.Items {
		if items[i], _, err = decoder.Decode(item.Raw, nil, nil); err != nil {
			tb.Fatal(err)
		}
	}
	return items
}
