package decode_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodefit/nodefit/internal/decode"
)

func TestDocumentAndText(t *testing.T) {
	const want = `{"kind":"KubeletConfiguration","maxPods":10}`
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for text, want := range map[string]string{
		"---\nkind: KubeletConfiguration\nmaxPods: 10\n---\n":                               want,
		"$ cat config.yaml\na: 1\n":                                                         "f: line 2: invalid YAML",
		"a:\nmemory<7Gi,nodefs<10%\n":                                                       "f: line 2: invalid YAML",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 900) + "]": "f: line 2: larger than the limit",
		"a: *secret\n":             "f: invalid YAML: an alias names no anchor",
		"a: !!int secret\n":        "f: line 1: invalid YAML: the value is not",
		utf16(want):                want,
		"# nothing\n":              "null",
		"items:\n- 1\n- 2\nb: 3\n": `{"items":[1,2],"b":3}`,
		`{"items":[{},{}]}`:        `{"items":[{},{}]}`,
		"a: 1\n---\nb: 2\n":        "f: line 2: a second document",
		"a: 1\nmaxPods:10\n":       "f: line 2: invalid YAML",
	} {
		got, err := decode.Document("f", []byte(text))
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.HasPrefix(string(got), want) || strings.Contains(string(got), "secret") {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	if got, err := decode.Text([]byte(utf16("é\r\nb"))); got != "é\nb" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
