package yamljson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/nodefit/nodefit/internal/source/files/fleettest"
)

var samples = []string{
	"a: 1\nb:\n  c: x\n  d:\n  - 1\n  - e: f\n    g: {}\n  - - h\n    - i\nj: []\nk:\n",
	"a: one\n  two\n  - three\nb: 'it''s\n  long '\nc: \"x\\\n  \\ y\\n\\\"\"\n",
	"a: |\n  one\n\n   two\n  # three\n\n# comment\nb: |-\n    x\r\n    y\r\n",
	"- yes\n- No\n- 0o17\n- 017\n- 0x1f\n- 1_000\n- 1e3\n- .5\n- +1\n- 1.\n- -0\n- 08\n- 1e999\n- ~\n- 2026-01-02\n- 1:30\n- 12e\n- 0b11\n",
	"y: 1\n2: b\n\"q\": 'r'\nk:{\"name\":\"app\"}: {}\n.: {}\n",
	"base: &b {cpu: 1, memory: 2}\nother: &o {cpu: 5, gpu: 1}\nuse:\n  <<: [*b, *o]\n  memory: 3\nsame: *b\n",
	"a: &a {x: 1}\nb:\n  x: 2\n  <<: *a\n",
	"a: !!str 1\nb: !!int '2'\nc: !!binary aGk=\nd: >-\n  x\n  y\ne: é 🙂 # note\n",
	"é: ! 010\r\nb: [! no, &x ! 1, *x, a ! 1, 010] # ! 1\nc: ! [010]\n", "a: b\n\n  c\n", "a:\n  b\n", "a: 1\na: 2\n",
}

func parsed(t interface{ Fatalf(string, ...any) }, data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func TestMeansWhatKubectlMeans(t *testing.T) {
	for _, sample := range samples {
		want, err := yaml.YAMLToJSON([]byte(sample))
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := Append(nil, []byte(sample))
		if err != nil || !reflect.DeepEqual(parsed(t, got), parsed(t, want)) {
			t.Errorf("%q gives %s, %v; want %s", sample, got, err, want)
		}
	}
}

func TestFastPathTakesWhatKubectlPrints(t *testing.T) {
	var dump bytes.Buffer
	if err := (fleettest.Fleet{Nodes: 1, Pods: 2}).WriteYAML(&dump); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{dump.String(), strings.ReplaceAll(dump.String(), "\n", "\r\n"), samples[0], samples[1], samples[2]} {
		if !agreesWithParser(t, []byte(text)) {
			t.Errorf("the fast path gave up on %.80q", text)
		}
	}
}

// agreesWithParser fails the test if the fast path is sure and wrong.
func agreesWithParser(t interface{ Fatalf(string, ...any) }, text []byte) (sure bool) {
	got, sure := appendBlock(nil, text)
	if !sure {
		return false
	}
	want, _, err := appendParsed(nil, text)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%q\nfast path: %s\nparser:    %s, %v", text, got, want, err)
	}
	return true
}

var fragments = []string{
	"a", "b c", "long words to make the printer fold a line ", ": ", ":", "- ", "-", " #", "#", "'", `"`, `\`, "\n", "\n", "\n  ", "\n    ",
	"\r\n", " ", "  ", "|", "|-", "{}", "[]", "1", "0.5", "no", "é", "---", "...", "k: ", "\n- ", "\n  k: ", "\t", "? ", "<<",
}

func fragmentText(most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

func TestPrintedValuesComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.MapOf(rapid.StringMatching(`[a-z.:/ ]{1,6}`), rapid.SliceOf(fragmentText(12))).Draw(t, "value")
		text, err := yaml.Marshal(value)
		if err != nil {
			t.Skip(err)
		}
		agreesWithParser(t, text)
		want, err := yaml.YAMLToJSON(text)
		got, _, ourErr := Append(nil, text)
		if (err == nil) != (ourErr == nil) || err == nil && !reflect.DeepEqual(parsed(t, got), parsed(t, want)) {
			t.Fatalf("%q gives %s, %v; want %s, %v", text, got, ourErr, want, err)
		}
	})
}

func TestLimits(t *testing.T) {
	laughs, merges := "a0: &a0 [x, x]\n", "a0: &a0 {x: 1}\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for text, want := range map[string]string{
		laughs:                          "aliases expand",
		merges:                          "aliases expand",
		"a: &a [*a]":                    "nested deeper",
		"a: &a {<<: *a}":                "nested deeper",
		strings.Repeat("- ", 300) + "x": "nested deeper",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 99) + "]": "32 MiB",
		"[" + strings.Repeat("a,", 2<<20) + "]":                                            "values in one document",
		"a: 1\r---\rb: 2":                                                                  "second document",
	} {
		if _, _, err := Append(nil, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzFastPath(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		agreesWithParser(t, text)
		// Most random bytes are no YAML, so they also pick fragments of it.
		assembled := []byte("k: ")
		for _, c := range text[:min(len(text), 24)] {
			assembled = append(assembled, fragments[int(c)%len(fragments)]...)
		}
		agreesWithParser(t, assembled)
	})
}

func FuzzTree(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, _, err := appendParsed(nil, text); err == nil && !json.Valid(got) {
			t.Fatalf("%q gives invalid JSON %s", text, got)
		}
	})
}
