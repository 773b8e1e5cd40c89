package chain

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/kubelet/conformance/chain/oracle"
)

const newestRelease = "1.37"

var olderReleases = map[string]string{"1.34": "v1.34.3", "1.35": "v1.35.4", "1.36": "v1.36.3"}

// upstream is one release's oracle.
type upstream struct {
	oracle.Description
	ask func(oracle.Question) (oracle.Answer, error)
}

func startUpstream(t *testing.T, release string) upstream {
	if release == newestRelease {
		t.Cleanup(func() { must(t, oracle.SetGates(nil)) })
		return upstream{oracle.Describe(), oracle.Ask}
	}
	if olderReleases[release] == "" {
		t.Fatalf("-version=%s: want 1.34, 1.35, 1.36 or %s", release, newestRelease)
	}
	cmd := exec.Command(buildOracle(t, release))
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(t, errors.Join(inErr, outErr, cmd.Start()))
	t.Cleanup(func() { must(t, errors.Join(in.Close(), cmd.Wait())) })

	questions, answers := gob.NewEncoder(in), gob.NewDecoder(out)
	u := upstream{ask: func(q oracle.Question) (answer oracle.Answer, err error) {
		if err = questions.Encode(q); err == nil {
			err = answers.Decode(&answer)
		}
		return answer, err
	}}
	must(t, answers.Decode(&u.Description))
	if u.Version != olderReleases[release] {
		t.Fatalf("the oracle is written for %s and built against %s", u.Version, olderReleases[release])
	}
	return u
}

// buildOracle copies package oracle into a module of its own, which requires an
// older Kubernetes, and returns the path of the program.
func buildOracle(t *testing.T, release string) string {
	dir, err := filepath.Abs(filepath.Join("..", "..", "..", "build", "oracles", release))
	must(t, err)
	source := filepath.Join(dir, "oracle")
	must(t, os.RemoveAll(source))
	must(t, os.CopyFS(source, os.DirFS("oracle")))
	wiring, err := os.ReadFile(filepath.Join("testdata", release, "release.go"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(source, "release.go"), wiring, 0o644))

	module := "module github.com/nodefit/nodefit/kubelet/conformance/chain\ngo 1.26.0\n"
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o644))
	module += requirements(t, dir, olderReleases[release])
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o644))
	goCommand(t, dir, "build", "-mod=mod", "-o", "serve", "./oracle/serve")
	return filepath.Join(dir, "serve")
}

var stagingModule = regexp.MustCompile(`(k8s\.io/\S+) => \./staging/`)

// requirements pins Kubernetes, and each staging module that it requires at v0.0.0.
func requirements(t *testing.T, dir, version string) string {
	var downloaded struct{ GoMod string }
	must(t, json.Unmarshal(goCommand(t, dir, "mod", "download", "-json", "k8s.io/kubernetes@"+version), &downloaded))
	upstreamModule, err := os.ReadFile(downloaded.GoMod)
	must(t, err)
	lines := "require k8s.io/kubernetes " + version + "\n"
	for _, match := range stagingModule.FindAllSubmatch(upstreamModule, -1) {
		lines += fmt.Sprintf("replace %[1]s => %[1]s v0%s\n", match[1], strings.TrimPrefix(version, "v1"))
	}
	return lines
}

func goCommand(t *testing.T, dir string, args ...string) []byte {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s in %s: %v", cmd, dir, err)
	}
	return out
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
