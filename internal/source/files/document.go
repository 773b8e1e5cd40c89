package files

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/internal/source/files/yamljson"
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
