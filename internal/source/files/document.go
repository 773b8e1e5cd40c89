package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/internal/source/files/yamljson"
	"github.com/nodefit/nodefit/note"
)

// FirstDocument returns as JSON the first YAML or JSON document of a file, which
// is all that a kubelet reads of it. No line is skipped, and an error repeats
// none. A file with no document gives "null".
func FirstDocument(name string, data []byte) ([]byte, error) {
	first, err := parseFirst(data)
	return first.JSON, placed(name, err)
}

// Document is FirstDocument for a file that may hold no more, such as a configuration.
func Document(name string, data []byte) ([]byte, error) {
	first, err := parseFirst(data)
	return first.JSON, placed(name, cmp.Or(err, first.Rest))
}

func parseFirst(data []byte) (yamljson.Parsed, error) {
	if len(data) > limit.SettingsBytes {
		return yamljson.Parsed{}, fmt.Errorf("larger than the limit of %d MiB for a configuration file", limit.SettingsBytes>>20)
	}
	text, err := Text(data)
	if err != nil {
		return yamljson.Parsed{}, err
	}
	return yamljson.First([]byte(text))
}

func placed(name string, err error) error {
	if syntax, ok := errors.AsType[*yamljson.Error](err); ok && syntax.Line > 0 {
		return fmt.Errorf("%s: line %d: %w", printable(name), syntax.Line, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", printable(name), err)
	}
	return nil
}

// staticManifest reads no further than a kubelet would, if what follows the first
// document cannot be parsed.
func (w *walker) staticManifest(f file, text io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(text, limit.SettingsBytes))
	if err != nil {
		return placed(f.name, err)
	}
	first, err := parseFirst(data)
	if err == nil && first.Rest != nil && !errors.Is(first.Rest, yamljson.ErrSecondDocument) && bytes.Contains(data, []byte("\n---")) && len(data) < limit.SettingsBytes {
		w.skip(note.Newf(note.UnusedInput, "%v; a kubelet reads only the first document", placed(f.name, first.Rest)))
		data = first.JSON
	}
	return w.text(f, io.MultiReader(bytes.NewReader(data), text))
}
