package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/lifecycle"
)

// recordedAnswer is what a real kubelet did with a pod, or in a restart.
type recordedAnswer struct {
	report.Answer
	Preempts []string `json:"preempts"`
	// Restart holds the reason of each pod that was rejected.
	Restart map[string]string `json:"restart"`
}

// TestRecordedVerdicts replays answers of real kubelets. Each case has the API
// objects and the kubelet's files from just before, and the manifest as submitted.
func TestRecordedVerdicts(t *testing.T) {
	archives, err := filepath.Glob("testdata/recorded/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".txtar"), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, name := range unpackRecordings(t, archive, dir) {
				t.Run(name, func(t *testing.T) { replay(t, filepath.Join(dir, name)) })
			}
		})
	}
}

func replay(t *testing.T, dir string) {
	var want recordedAnswer
	data, err := os.ReadFile(filepath.Join(dir, "want.json"))
	if err == nil {
		err = json.Unmarshal(data, &want)
	}
	if err != nil {
		t.Fatal(err)
	}
	question := []string{"check", "-f", filepath.Join(dir, "pod.yaml")}
	if want.Restart != nil {
		question = []string{"preflight"}
	}
	sources := []string{"--state", filepath.Join(dir, "state.yaml"), "--host-root", filepath.Join(dir, "host")}

	snapshot := filepath.Join(dir, "snapshot.json")
	writeFile(t, snapshot, string(run(t, 0, append([]string{"snapshot"}, sources...)...)))
	status := exitStatus(0)
	if want.Verdict == lifecycle.Reject || len(want.Restart) > 0 {
		status = exitRejected
	}
	for _, input := range [][]string{sources, {"--state", snapshot}} {
		var document report.Check
		if err := json.Unmarshal(run(t, status, slices.Concat(question, input, []string{"-o", "json"})...), &document); err != nil {
			t.Fatal(err)
		}
		sorted := cmpopts.SortSlices(strings.Compare)
		if diff := cmp.Diff(want, answerOf(document.Results, want.Restart != nil), cmpopts.EquateEmpty(), sorted); diff != "" {
			t.Errorf("with %v (-kubelet +nodefit):\n%s", input, diff)
		}
	}
}

func answerOf(results []report.Result, restart bool) recordedAnswer {
	if !restart {
		return recordedAnswer{Answer: results[0].Answer, Preempts: results[0].Preempts}
	}
	rejected := map[string]string{}
	for _, r := range results {
		if r.Verdict != lifecycle.Admit {
			rejected[r.Pod] = r.Reason
		}
	}
	return recordedAnswer{Restart: rejected}
}

// run runs a command in this process, and returns its standard output.
func run(t *testing.T, want exitStatus, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	root := newRoot("nodefit")
	root.SetArgs(args)
	root.SetOut(&stdout)
	root.SetErr(io.Discard)
	if status := statusOf(root.ExecuteContext(t.Context()), &stderr); status != want {
		t.Fatalf("nodefit %v: exit status %d, want %d\n%s%s", args, status, want, &stdout, &stderr)
	}
	return stdout.Bytes()
}

// unpackRecordings returns the names of the cases, each a folder below dir.
func unpackRecordings(t *testing.T, file, dir string) (cases []string) {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	contents := map[string]string{}
	for _, f := range archive.Files {
		contents[f.Name] = string(f.Data)
		if earlier, repeats := strings.CutPrefix(string(f.Data), "= "); repeats {
			contents[f.Name] = contents[strings.TrimSpace(earlier)]
		}
		writeFile(t, filepath.Join(dir, f.Name), contents[f.Name])
		if path.Base(f.Name) == "want.json" {
			cases = append(cases, path.Dir(f.Name))
			writeMachine(t, filepath.Join(dir, path.Dir(f.Name), "host"))
		}
	}
	return cases
}

// writeMachine writes the host that the recordings were made on: 2 sockets of 4
// cores with 2 threads, where CPUs n and n+8 are siblings, and no AppArmor.
func writeMachine(t testing.TB, root string) {
	put := func(name, format string, args ...any) {
		writeFile(t, filepath.Join(root, name), fmt.Sprintf(format+"\n", args...))
	}
	put("proc/sys/kernel/osrelease", "7.3.0")
	put("proc/sys/kernel/hostname", "node-a")
	put("sys/module/apparmor/parameters/enabled", "N")
	put("sys/devices/system/cpu/online", "0-15")
	put("sys/devices/system/node/online", "0-1")
	for n, distances := range []string{"10 21", "21 10"} {
		node := fmt.Sprintf("sys/devices/system/node/node%d/", n)
		put(node+"cpulist", "%d-%d,%d-%d", 4*n, 4*n+3, 4*n+8, 4*n+11)
		put(node+"meminfo", "Node %d MemTotal:       12340592 kB", n)
		put(node+"distance", "%s", distances)
	}
	for id := range 16 {
		socket, topology := id%8/4, fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", id)
		put(topology+"core_id", "%d", id%4)
		put(topology+"physical_package_id", "%d", socket)
		put(topology+"thread_siblings_list", "%d,%d", id%8, id%8+8)
		link := filepath.Join(root, fmt.Sprintf("sys/devices/system/node/node%d/cpu%d", socket, id))
		if err := os.Symlink(fmt.Sprintf("../../cpu/cpu%d", id), link); err != nil {
			t.Fatal(err)
		}
	}
}

func writeFile(t testing.TB, name, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(name), 0o755)
	if err == nil {
		err = os.WriteFile(name, []byte(content), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
