package nodefit_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nodefit/nodefit"

var public = []string{"fixtures", "lifecycle", "managed", "nodestate", "note", "predicates"}

// layers follows docs/architecture.md. A package imports from its own layer and earlier ones.
var layers = [][]string{
	{"internal/numa", "managed", "note"},
	{"internal/release", "internal/footprint", "internal/objects", "internal/words"},
	{"nodestate", "internal/reserved", "internal/managers"},
	{"predicates"},
	{"lifecycle"},
	{"internal/prepare", "internal/scheduler", "internal/source", "internal/kubeletconfig", "internal/inventory", "internal/snapshot"},
	{"internal/simulate", "internal/preflight", "internal/explain"},
	{"internal/report"},
	{"fixtures", "internal/cli", "internal/schematest", "internal/podtest", "cmd"},
}

// goList returns the lines that go list prints, split into words.
func goList(t *testing.T, args ...string) (lines [][]string) {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list %v: %v", args, err)
	}
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer []string) bool {
		return slices.ContainsFunc(layer, func(dir string) bool { return strings.HasPrefix(path+"/", module+"/"+dir+"/") })
	})
}

func TestImportsPointOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		pkg := line[0]
		if layerOf(pkg) < 0 && pkg != module {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range line[1:] {
			if layerOf(imported) > layerOf(pkg) {
				t.Errorf("%s imports %s, of a later layer", pkg, imported)
			}
		}
	}
}

func TestRootModuleCanBeFetched(t *testing.T) {
	goMod, err := os.ReadFile("go.mod")
	if err != nil {
		t.Fatal(err)
	}
	for _, forbidden := range []string{"\nreplace", "k8s.io/kubernetes "} {
		if strings.Contains(string(goMod), forbidden) {
			t.Errorf("go.mod has %q", forbidden)
		}
	}
}

func TestPublicPackagesStayLight(t *testing.T) {
	heavy := []string{"k8s.io/client-go/rest", "k8s.io/client-go/kubernetes", "google.golang.org/grpc", "github.com/spf13/cobra"}
	for _, name := range public {
		for _, line := range goList(t, "-deps", "./"+name) {
			if slices.Contains(heavy, line[0]) {
				t.Errorf("%s pulls in %s", name, line[0])
			}
		}
	}
}
