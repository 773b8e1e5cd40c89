package files_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/nodefit/nodefit/internal/source/files"
)

func changed(text, from, to string) string { return strings.Replace(text, from, to, 1) }

func TestBadStateNamesPlaceAndCause(t *testing.T) {
	second := func(from, to string) string { return listYAML(item(a) + item(changed(b, from, to))) }
	archive := tarred(map[string]string{"a.yaml": a, "b.yaml": b})
	const cpu = `standard input: document 1, item 2 (Pod "b"): spec.containers[0].resources.requests.cpu: `
	for name, c := range map[string]struct{ text, want string }{
		"bad quantity":        {second("500m", "half"), cpu + `"half" is not a quantity`},
		"overflow":            {second("500m", "1e16"), cpu + `quantity "10000000000000000" is too large`},
		"tiny exponent":       {second("500m", "1e-1000000000"), cpu + `quantity "1e-1000000000" has an exponent`},
		"duplicate field":     {second("cpu: 500m", "cpu: 1\n        cpu: 2"), cpu + "is given twice"},
		"no-break space":      {second("cpu", "\u00a0cpu"), "is no resource name"},
		"wrong type":          {second("n1", "12"), "spec.nodeName: must be a string in quotes, not 12"},
		"YAML syntax":         {a + "---\n" + second("nodeName: n1", "nodeName: a: b"), "document 2: line 31: invalid YAML"},
		"YAML below items":    {twoInYAML + "x: a: b\n", "document 1: line 28: invalid YAML"},
		"JSON syntax":         {changed(twoInJSON, `"b"}`, `"b" "c"}`), "document 1, item 2: line 5: invalid JSON"},
		"JSON below items":    {changed(twoInJSON, `"List"`, `"List" "x"`), "document 1: line 7: invalid JSON"},
		"quote at the margin": {listYAML("- x: 'one\ntwo'\n"), "invalid YAML"},
		"missing comma":       {changed(twoInJSON, ",\n  {", "\n  {"), "line 5: invalid JSON"},
		"mistyped kind":       {changed(a, "Pod", "Pods"), `"Pods" is unknown; did you mean "Pod"?`},
		"swapped letters":     {changed(a, "Pod", "Pdo"), `"Pdo" is unknown; did you mean "Pod"?`},
		"wide letters":        {changed(a, "Pod", "Ｐｏｄ"), `is unknown; did you mean "Pod"?`},
		"no-break after key":  {changed(a, ": v1", ":\u00a0v1"), "line 1: a no-break space follows the key"},
		"two kinds":           {a + "kind: Service\n", "kind: is given twice"},
		"item has no kind":    {second("kind: Pod\n", ""), "document 1, item 2: kind: missing"},
		"items twice":         {twoInYAML + "items:\n" + item(a), "items: is given twice"},
		"items misspelt":      {changed(twoInYAML, "items", "Items"), "items: missing"},
		"items of no list":    {changed(twoInYAML, "kind: List", "kind: Thing\nspec: {}"), "items: only a list"},
		"no containers":       {strings.Split(a, "  containers")[0], "spec.containers: missing"},
		"conflict":            {a + "---\n" + changed(a, "500m", "1"), `document 2: Pod "a" is given twice with different contents`},
		"empty":               {"\n", "is empty"},
		"a table":             {"NAME READY\nweb 1/1\n", "save objects with -o yaml"},
		"refusal":             {`{"kind":"Status","apiVersion":"v1","message":"hunter2","reason":"no\u001b"}`, `refusal, not an object: "no\x1b"`},
		"object in prose":     {a + "---\n12:00 " + podJSON("b"), "line 13: an object seems to be on this line"},
		"stray line in pod":   {changed(a, "    resources", "oops\n    resources"), "document 2: kind: missing"},
		"log cut short":       {a + "==== START logs for container c\n", "cut short"},
		"newer snapshot":      {`{"apiVersion":"nodefit/v1","kind":"Snapshot","formatVersion":2,"items":[{"kind":"Pod"}]}`, "formatVersion: this nodefit reads snapshots of format 1"},
		"binary":              {"\x7fELF\x00\x01", "not text"},
		"gzip cut short":      {gzipped(twoInYAML)[:100], "cut short"},
		"tar cut short":       {archive[:1024], "cut short"},
		"zip cut short":       {zipped(mustGather)[:200], "cut short"},
		"damaged member":      {tarred(map[string]string{"a.yaml": a, "b.yaml": b + "x: [\n"}), "standard input:b.yaml: document 1"},
		"member cut short":    {tarred(map[string]string{"a.yaml": a, "b.json": podJSON("b")[:50]}), "b.json: document 1: line 1: the text ends"},
		"endless prose":       {strings.Repeat("some words\n", 200_000), "limit of 100000 lines"},
		"deep JSON":           {`{"a":` + strings.Repeat("[", 1e5), "nested deeper than the limit"},
		"huge object":         {`{"a":"` + strings.Repeat("x", 33<<20) + `"}`, "limit of 32 MiB"},
		"gzip bomb":           {strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)+"\n"), 200), "limit of 300 times its size"},
	} {
		if _, _, err := stateOf(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestNoPrefixOfADumpLosesAPodInSilence(t *testing.T) {
	for _, dump := range []string{twoInYAML, twoInJSON, gzipped(twoInYAML)} {
		for length := range len(dump) {
			if set, _, err := stateOf(t, dump[:length]); err == nil && len(set.Pods) != 2 {
				t.Errorf("%q gives %d pods and no error", dump[:length], len(set.Pods))
			}
		}
	}
}

func TestStateWarnings(t *testing.T) {
	for text, want := range map[string]string{
		a + "  fromTheFuture: {x: 1}\n":                               "",
		a + "---\n" + a:                                               "",
		changed(a, "requests", "Requests"):                            `(Pod "a"): spec.containers[0].resources.Requests: unknown field`,
		changed(a, "  nodeName: n1\n", ""):                            "counts on no node",
		twoInYAML + "  continue: abc\n":                               "one page of a longer list",
		a + "---\napiVersion: v1\nkind: Node\nmetadata: {name: n1}\n": "status.allocatable: missing",
	} {
		_, warnings, err := stateOf(t, text)
		if err != nil {
			t.Fatal(err)
		}
		checkWarning(t, warnings, want)
	}
}

func TestManifestWarnings(t *testing.T) {
	const container = "spec.containers[0]."
	for text, want := range map[string]string{
		changed(a, "resources", "resource"):          container + `resource: unknown field; did you mean "resources"?`,
		changed(a, "requests", "Requests"):           container + `resources.Requests: unknown field; did you mean "requests"?`,
		changed(a, "cpu: 500m", "memory: 512m"):      container + "resources.requests.memory: 512m is 512 thousandths of a byte; did you mean 512Mi?",
		changed(a, "cpu: 500m", "memory: 512"):       "without a unit is 512 bytes",
		changed(a, "500m", ""):                       "cpu: has no value",
		changed(a, "500m", "1\n        cpu: 2"):      container + "resources.requests.cpu: is given twice",
		a + "spec: {}\n":                             "spec: is given twice",
		a + "  \"\\e[2J\": 1\n":                      `spec["\x1b[2J"]: unknown field`,
		changed(a, "kind", "Kind"):                   `Kind: unknown field; did you mean "kind"?`,
		changed(a, "apiVersion", "apiversion"):       `did you mean "apiVersion"?`,
		changed(a, "Pod", "pod"):                     `kind: "pod" is read as "Pod"`,
		changed(a, "apiVersion: v1\n", ""):           `apiVersion: "" is read as "v1"`,
		"kind: CronJob\napiVersion: batch/v1beta1\n": `is read as "batch/v1"`,
	} {
		manifests, _, err := files.ManifestsFrom("f", []byte(text))
		if err != nil || len(manifests) != 1 {
			t.Fatalf("%q: got %v, %v", text, manifests, err)
		}
		checkWarning(t, doubtsOf(manifests[0]), want)
	}
}

func TestCancellationEndsABlockedRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	defer w.Close()
	go func() {
		must(w.Write([]byte(a)))
		cancel()
	}()
	if _, err := (files.Reader{Stdin: r}).State(ctx, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
