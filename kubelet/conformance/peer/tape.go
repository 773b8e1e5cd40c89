package peer

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"testing"
)

// A tape is gzipped text: the version of Kubernetes, and then a line for each call,
// with a short checksum of the question before the answer's JSON.

func checksum(question json.RawMessage) []byte {
	return fmt.Appendf(nil, "%04x ", uint16(crc32.ChecksumIEEE(question)))
}

// recording saves the tape only if the test passes.
func recording(t *testing.T, path, version string, ask asker) asker {
	text := []byte(version + "\n")
	t.Cleanup(func() {
		if t.Failed() || t.Skipped() {
			return
		}
		var packed bytes.Buffer
		packer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		must(t, err)
		_, err = packer.Write(text)
		must(t, errors.Join(err, packer.Close(), os.MkdirAll("testdata", 0o755), os.WriteFile(path, packed.Bytes(), 0o644)))
	})
	var last json.RawMessage
	lastStart := 0
	return func(method string, question json.RawMessage) (json.RawMessage, error) {
		answer, err := ask(method, question)
		if method == "Ask" && bytes.Equal(question, last) {
			text = text[:lastStart] // the answer before was not the expected one
		}
		last, lastStart = question, len(text)
		text = append(append(append(text, checksum(question)...), answer...), '\n')
		return answer, err
	}
}

func replaying(t *testing.T, path, version string) asker {
	const remedy = "if that is meant, make oracles records it again"
	packed, err := os.ReadFile(path)
	must(t, err)
	text, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 1<<20)
	if lines.Scan(); lines.Text() != version {
		t.Fatalf("%s is of %q, not %s: %s", path, lines.Text(), version, remedy)
	}
	t.Cleanup(func() {
		if !t.Failed() && lines.Scan() {
			t.Errorf("%s has answers that the test no longer asks for: %s", path, remedy)
		}
	})
	return func(_ string, question json.RawMessage) (json.RawMessage, error) {
		lines.Scan()
		answer, asked := bytes.CutPrefix(lines.Bytes(), checksum(question))
		if !asked {
			return nil, errors.Join(errNotRecorded, lines.Err())
		}
		return answer, nil
	}
}

var errNotRecorded = errors.New("the recording has another question here. Either nodefit's answers have changed, which -live shows, " +
	"or the generator has, and make oracles must record again")
