package files_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source/files"
	"github.com/nodefit/nodefit/note"
)

func codesOf(set *objects.Set) (codes []string) {
	for _, n := range set.Notes {
		codes = append(codes, strings.TrimSuffix(string(n.Code)+" on "+n.Node, " on "))
	}
	return slices.Compact(codes)
}

func page(kind, metadata string, items ...string) string {
	return `{"apiVersion":"v1","kind":"` + kind + `","metadata":{"resourceVersion":"7"` + metadata + `},"items":[` + strings.Join(items, ",") + "]}\n"
}

func TestCodesOfStateNotes(t *testing.T) {
	const more = `,"continue":"x","remainingItemCount":1`
	stored := changed(a, "  name: a\n", "  name: a\n  resourceVersion: '1'\n")
	cases := map[string]struct{ text, want string }{
		"page of pods":       {page("PodList", more, podJSON("a")), "partial-pods"},
		"page of nodes":      {page("NodeList", more), "partial-nodes"},
		"page of events":     {page("EventList", more), "partial-objects"},
		"page of limits":     {page("LimitRangeList", more), "partial-policies"},
		"page of secrets":    {page("SecretList", more), ""},
		"page inside a list": {page("List", "", page("PodList", more, podJSON("a"))), "partial-pods"},
		"all pages":          {page("PodList", more, podJSON("a")) + page("PodList", "", podJSON("b")), ""},
		"middle page lost":   {page("PodList", more+"0", podJSON("a")) + page("PodList", "", podJSON("b")), "partial-pods"},

		"pods forbidden":    {"Error from server (Forbidden): pods is forbidden: User\n" + a, "partial-pods"},
		"limits forbidden":  {"Error from server (Forbidden): limitranges is forbidden: User\n" + a, "read-refused"},
		"timeout":           {a + "Unable to connect to the server: timeout\n", "partial-pods"},
		"other text":        {"Here is the dump\n" + a, "skipped-text"},
		"text with a sign":  {a + "memory<7Gi,nodefs<10%\n", "skipped-text"},
		"text after prompt": {"$ ls\nsome words\n" + a, "harmless-text, skipped-text"},

		"cut in the last pod":    {stored, "cut-short"},
		"cut in its phase":       {stored + "status:\n  phase: Run", "cut-short"},
		"no status in the first": {stored + "---\n" + b, "cut-short on n1"},
		"no node":                {changed(a, "  nodeName: n1\n", ""), "no-node-name"},
		"not scheduled yet":      {changed(a, "  nodeName: n1\n", "") + "status: {phase: Pending}\n", ""},

		"wrong case":        {changed(a, "requests", "Requests"), "misspelt-field on n1"},
		"lost line":         {changed(a, "      requests:\n", ""), "misspelt-field on n1"},
		"finished pod's":    {changed(a, "requests", "Requests") + "status: {phase: Failed}\n", "likely-slip"},
		"unknown resources": {changed(a, "requests", "reqs"), "misspelt-field on n1"},
		"later field":       {a + "  nodeNames: [x]\n  fromTheFuture: 1\n", ""},
		"mistyped group":    {changed(a, "v1", "core.k8s.io/v1"), "likely-slip"},
	}
	for _, prompt := range []string{"$", "$ kubectl --token=secret get", "me@host:~/d$ k get", "[me@host d]# oc get", "(venv) me@mac dir % kubectl get", "bash-5.2$ cat x",
		"PS C:\\d> kubectl get", "C:\\d>kubectl get", "➜  d git:(main) kubectl get", "+ kubectl get", "\x1b[32mme@host\x1b[0m:~$ kubectl get", "```yaml",
		"Warning: secret is deprecated", "W0102 03:04:05.000000   12 warnings.go:70] secret", "No resources found in shop namespace.",
		"coalesce.go:289: warning: destination is a table", "level=WARN msg=x", "E0102 03:04:05.000000   12 memcache.go:287] couldn't get resource list for metrics.k8s.io/v1beta1: x"} {
		cases[prompt] = struct{ text, want string }{prompt + "\n" + a, "harmless-text"}
	}
	for name, c := range cases {
		set, err := files.Reader{Stdin: strings.NewReader(c.text)}.State(t.Context(), "-")
		if err != nil {
			t.Errorf("%q: %v", name, err)
		} else if got := strings.Join(codesOf(set), ", "); got != c.want || strings.Contains(fmt.Sprint(set.Notes), "secret") {
			t.Errorf("%q: got %s %q, want %s", name, got, set.Notes, c.want)
		}
	}
}

func TestNoGapIsLostAmongManyNotes(t *testing.T) {
	var dump strings.Builder
	for i := range 300 {
		dump.WriteString("---\n" + strings.NewReplacer("requests", "Requests", "n1", fmt.Sprint("n", i)).Replace(podYAML(fmt.Sprint("p", i))))
	}
	set, err := files.Reader{Stdin: strings.NewReader(dump.String())}.State(t.Context(), "-")
	if err != nil || len(set.Notes) > 120 || !set.Notes.On("n299").Has(note.MisspeltField) {
		t.Errorf("got %v, %v", set, err)
	}
}

// folderSays returns the error or the gaps of a folder with pod a and one more file.
func folderSays(t *testing.T, name, text string, asState bool) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, tree(map[string]string{"a.yaml": a, name: text})))
	_, set, err := files.Reader{}.Manifests(t.Context(), dir)
	if asState {
		set, err = files.Reader{}.State(t.Context(), dir)
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(set.Notes.Of(note.Gap).Texts(), "\n")
}

func TestDamagedFileInAFolderIsNamedWithItsCause(t *testing.T) {
	before := func(line, text string) string { return changed(b, line, text+line) }
	for cause, text := range map[string]string{
		"stray ---":                    before("    resources", "---\n"),
		"no-break spaces":              changed(b, "        cpu", "\u00a0\u00a0\u00a0\u00a0cpu"),
		"merge conflict":               changed(b, "        cpu: 500m\n", "<<<<<<< HEAD\n        cpu: 1\n=======\n        cpu: 2\n>>>>>>> x\n"),
		"line 9 interrupts the object": before("    resources", "Warning: deprecated\n"),
		"line 11 interrupts":           before("        cpu", "Error from server: gone\n"),
		"colour codes":                 strings.NewReplacer("kind", "\x1b[36mkind\x1b[0m", "apiVersion", "\x1b[36mapiVersion\x1b[0m").Replace(b),
		"without colour":               changed(b, "500m", "\x1b[32m500m\x1b[0m"),
		"timestamp":                    "2026-03-02T09:00:00.1Z " + strings.ReplaceAll(b, "\n", "\n2026-03-02T09:00:00.1Z "),
		"a command's error":            "404: Not Found\n",
		"or description":               "Name:         b\nNamespace:    shop\n",
		"is empty":                     "\n",
		"but other text":               "apiVers",
		"cut short":                    "apiVersion: v1\nkind: Po",
		"kind: missing":                strings.SplitAfter(b, "spec:\n")[1],
		"the text ends":                podJSON("b")[:9],
	} {
		for _, asState := range []bool{false, true} {
			if got := folderSays(t, "b.yaml", text, asState); !strings.Contains(got, "b.yaml") || !strings.Contains(got, cause) {
				t.Errorf("%q, as state %v: got %q, want %q", text, asState, got, cause)
			}
		}
	}
}

func TestUnrelatedFileInAFolderIsHarmless(t *testing.T) {
	for name, text := range map[string]string{
		"values.yaml":        "kind: Deployment\nreplicas: 2\ncontainers: [{name: a}]\ningress: {apiVersion: ''}\n",
		"Chart.yaml":         "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
		"kustomization.yaml": "resources: [a.yaml]\n",
		"patch.yaml":         "- {op: add, path: /spec/containers/0, value: x}\n",
		"off.yaml":           "---\n# Source: shop/templates/off.yaml\n",
		"kubeconfig.yaml":    "apiVersion: v1\nkind: Config\nclusters: []\n",
		"tsconfig.json":      "{\"a\": 1 /* b */ \"c\": 2}",
		"helmfile.yaml":      "a: {{ .Values.b }}\n",
		"index.yaml":         "apiVersion: v1\nentries: {}\n",
		"component.yml":      "spec:\n  inputs: {}\n",
		"words.yaml":         "Good day: Guten Tag\nb: c\n",
		"tags.json":          `["a","b"]`,
		"list.json":          "[]",
		"README.md":          b,
	} {
		for _, asState := range []bool{false, true} {
			if got := folderSays(t, name, text, asState); got != "" {
				t.Errorf("%s, as state %v: %s", name, asState, got)
			}
		}
	}
}

func TestObjectsUnderAnotherNameAreNoted(t *testing.T) {
	for name, text := range map[string]string{"pods.txt": b, "pods": podJSON("b"), "pods.gz": gzipped(b), "pods.zip": ""} {
		if got := folderSays(t, name, text, true); !strings.Contains(got, name+": not read") {
			t.Errorf("%s in state: got %q", name, got)
		}
		if got := folderSays(t, name, text, false); got != "" {
			t.Errorf("%s among manifests: got %q", name, got)
		}
	}
}

func TestAliasesAreBoundedAcrossDocuments(t *testing.T) {
	document := "kind: A\nmetadata: {}\na0: &a0 [x,x,x,x,x,x,x,x,x,x]\n"
	for i := 1; i < 5; i++ {
		document += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	if _, _, err := stateOf(t, strings.Repeat(document+"---\n", 1000)); err == nil || !strings.Contains(err.Error(), "in the whole input") {
		t.Errorf("got %v", err)
	}
}
