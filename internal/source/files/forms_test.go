package files_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source/files"
)

func podYAML(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\nspec:\n  nodeName: n1\n  containers:\n  - name: c\n    resources:\n      requests:\n        cpu: 500m\n"
}

func podJSON(name string) string {
	return `{"apiVersion":"v1","kind":"Pod",` + bareJSON(name)[1:]
}

func bareJSON(name string) string {
	return `{"metadata":{"name":"` + name + `"},"spec":{"nodeName":"n1","containers":[{"name":"c","resources":{"requests":{"cpu":"500m"}}}]}}`
}

func item(yaml string) string { return "- " + indented(yaml)[2:] }

func indented(yaml string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(yaml, "\n"), "\n", "\n  ") + "\n"
}

func listYAML(items string) string {
	return "apiVersion: v1\nitems:\n" + items + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

func tree(contents map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return fsys
}

func tarred(contents map[string]string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	must(0, w.AddFS(tree(contents)))
	must(0, w.Close())
	return out.String()
}

func zipped(contents map[string]string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(0, w.AddFS(tree(contents)))
	must(0, w.Close())
	return out.String()
}

var (
	a, b      = podYAML("a"), podYAML("b")
	twoInYAML = listYAML(item(a) + item(b))
	twoInJSON = "{\n \"apiVersion\": \"v1\",\n \"items\": [\n  " + podJSON("a") + ",\n  " + podJSON("b") + "\n ],\n \"kind\": \"List\"\n}\n"

	mustGather = map[string]string{
		"mg/cluster-scoped-resources/core/services.yaml": "apiVersion: v1\nitems: []\nkind: ServiceList\n",
		"mg/namespaces/x/core/pods.yaml":                 twoInYAML,
		"mg/namespaces/x/pods/a/a.yaml":                  "---\n" + a,
		"mg/namespaces/x/pods/a/._a.yaml":                "\x00\x05",
		"mg/namespaces/x/pods/a/c/logs/current.log":      podJSON("logged"),
		"mg/etcd_info/health.json":                       `[{"endpoint":"x","health":true}]`,
		"mg/monitoring/rules.json":                       `{"status":"success","data":{}}`,
	}
)

// forms are ways to save pods a and b. Each has the warning it should give.
func forms() map[string]struct{ text, warning string } {
	utf16 := func(order unicode.Endianness, text string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
	}
	bare := func(yaml string) string { return item(strings.TrimPrefix(yaml, "apiVersion: v1\nkind: Pod\n")) }
	const skipped = "skipped text"
	return map[string]struct{ text, warning string }{
		"YAML list":           {text: twoInYAML},
		"JSON list":           {text: twoInJSON},
		"documents":           {text: "# top\n---\n---\n" + a + "--- # next\n\n# only this\n---\n" + b + "...\n"},
		"CRLF":                {text: strings.ReplaceAll(twoInYAML, "\n", "\r\n")},
		"CR":                  {text: strings.ReplaceAll("# c\n"+twoInYAML, "\n", "\r")},
		"no final newline":    {text: strings.TrimSpace(twoInYAML)},
		"byte-order marks":    {text: "\uFEFF" + a + "\uFEFF" + b},
		"UTF-16LE":            {text: utf16(unicode.LittleEndian, twoInYAML)},
		"UTF-16BE":            {text: utf16(unicode.BigEndian, twoInJSON)},
		"Latin-1 comment":     {text: a + "# caf\xe9\n---\n" + b},
		"indented":            {text: indented(twoInYAML)},
		"indented items":      {text: listYAML("# c\n\n" + indented(item(a)) + "# c\n" + indented(item(b)))},
		"appended outputs":    {text: listYAML(item(a)) + listYAML(item(b))},
		"appended objects":    {text: a + b},
		"concatenated JSON":   {text: podJSON("a") + podJSON("b")},
		"JSON array":          {text: "[" + podJSON("a") + ", " + podJSON("b") + "]"},
		"YAML sequence":       {text: item(a) + item(b)},
		"trailing commas":     {text: `{"kind":"List","items":[` + strings.Replace(podJSON("a"), "]", ",]", 1) + "," + podJSON("b") + ",],}"},
		"flow style":          {text: "---\n{\n  kind: \"List\",\n  items: [" + podJSON("a") + ",\n" + podJSON("b") + "],\n}\n"},
		"nested list":         {text: listYAML(item(twoInYAML))},
		"kind before items":   {text: `{"kind":"PodList","apiVersion":"v1","items":[` + bareJSON("a") + "," + bareJSON("b") + "]}"},
		"kind after items":    {text: "apiVersion: v1\nitems:\n" + bare(a) + bare(b) + "kind: PodList\n"},
		"number for quantity": {text: strings.ReplaceAll(twoInYAML, "500m", "0.5")},
		"unrelated kinds": {text: twoInYAML + "---\n{kind: Pod, apiVersion: metrics.example/v1}\n---\n{kind: Role, apiVersion: rbac.authorization.k8s.io/v1}\n" +
			"---\n{kind: AllowList, apiVersion: a.example/v1, spec: {}}\n"},
		"anchor across items": {text: listYAML(item(strings.Replace(a, "spec:", "spec: &s", 1)) + "- {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: *s}\n")},
		"anchor above items":  {text: "x: &v v1\n" + listYAML(item(a)+item(strings.Replace(b, "v1", "*v", 1)))},
		"quote across items":  {text: listYAML(item(a) + "- kind: Secret\n  x: 'one\n- two\n  three'\n" + item(b))},
		"gzip":                {text: gzipped(twoInYAML)},
		"tar.gz":              {text: gzipped(tarred(map[string]string{"a.yml": a, "d/b.json.gz": gzipped(podJSON("b")), "values.yaml": "x: 1\n"}))},
		"zip":                 {text: zipped(map[string]string{"a.yaml": a, "b.YAML": b, "README": "text"})},
		"prompts":             {"[me@host ~]$ kubectl get pod a -o yaml\n" + a + "me@host:~$ kubectl get pod b -o json\n" + podJSON("b") + "\n$ ", skipped},
		"Helm's pull":         {text: "Pulled: example.com/chart:1\nDigest: sha256:00ff\n---\n" + twoInYAML},
		"prompt after list":   {"PS C:\\> kubectl get pods\n" + twoInYAML + "PS C:\\> \n", skipped},
		"kubectl's complaint": {"Error from server (Forbidden): nodes is forbidden\n" + twoInJSON, "could not list the nodes"},
		"Helm's notes": {"NAME: x\nLAST DEPLOYED: now\nSTATUS: pending\nHOOKS:\nMANIFEST:\n---\n" + a + "---\n" + b +
			"\nNOTES:\n1. Try:\nuser: admin\n" + indented(podYAML("example")), ""},
		"cluster-info": {text: podJSON("a") + "\n==== START logs for container c of pod x/a ====\n" + podJSON("logged") +
			"\n{\x00==== END logs for container c of pod x/a ====\n" + podJSON("b"), warning: "--all-namespaces"},
	}
}

func checkWarning(t *testing.T, got []string, want string) {
	t.Helper()
	if want == "" && len(got) > 0 || !strings.Contains(strings.Join(got, "\n"), want) {
		t.Errorf("got warnings %q, want %q", got, want)
	}
}

func stateOf(t *testing.T, text string) (*objects.Set, []string, error) {
	return withTexts(files.Reader{Stdin: strings.NewReader(text)}.State(t.Context(), "-"))
}

// withTexts takes the notes out of a Set, and returns their texts.
func withTexts(set *objects.Set, err error) (*objects.Set, []string, error) {
	if err != nil {
		return nil, nil, err
	}
	texts := set.Notes.Texts()
	set.Notes = nil
	return set, texts, nil
}

func doubtsOf(m objects.Manifest) (texts []string) {
	for _, doubt := range m.Doubts {
		texts = append(texts, doubt.String())
	}
	return texts
}

func TestEveryFormReadsLikeACleanFile(t *testing.T) {
	want, _, err := stateOf(t, a+"---\n"+b)
	if err != nil || len(want.Pods) != 2 || want.Pods[1].Spec.Containers[0].Resources.Requests.Cpu().MilliValue() != 500 {
		t.Fatalf("got %v, %v", want, err)
	}
	for name, form := range forms() {
		t.Run(name, func(t *testing.T) {
			// A byte at a time, every boundary falls at the end of a read.
			got, warnings, err := withTexts(files.Reader{Stdin: iotest.OneByteReader(strings.NewReader(form.text))}.State(t.Context(), "-"))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("State (-want +got):\n%s", diff)
			}
			checkWarning(t, warnings, form.warning)
			manifests, _, err := files.ManifestsFrom("f", []byte(form.text))
			if err != nil || len(manifests) != 2 {
				t.Fatalf("got manifests %v, %v", manifests, err)
			}
			for i, m := range manifests {
				m.Object.SetNamespace("default") // which only state is given
				if diff := cmp.Diff(objects.Object(want.Pods[i]), m.Object); diff != "" || len(m.Doubts) > 0 {
					t.Errorf("manifest %d: doubts %q, (-want +got):\n%s", i, m.Doubts, diff)
				}
			}
		})
	}
}

func TestFoldersAndArchives(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(filepath.Join(dir, "folder"), tree(mustGather)))
	archives := map[string]string{"mg.tar.gz": gzipped(tarred(mustGather)), "mg.zip": zipped(mustGather)}
	must(0, os.CopyFS(dir, tree(archives)))
	for _, name := range append(slices.Collect(maps.Keys(archives)), "folder") {
		set, warnings, err := withTexts(files.Reader{}.State(t.Context(), filepath.Join(dir, name)))
		if err != nil || len(set.Pods) != 2 || len(warnings) != 1 {
			t.Fatalf("%s: got %v, %q, %v", name, set, warnings, err)
		}
		checkWarning(t, warnings, "must-gather holds the pods of some namespaces only")
	}
	for path, want := range map[string]string{t.TempDir(): "holds no .yaml", filepath.Join(dir, "\x1b[2J"): `\x1b[2J": `} {
		if _, err := (files.Reader{}).State(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
