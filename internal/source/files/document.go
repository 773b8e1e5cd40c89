package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/internal/source/files/yamljson"
)

// FirstDocument returns as JSON the first YAML or JSON document of a file, which
// is all that a kubelet reads of it. No line is skipped, and an error repeats
// none. A file with no document gives "null".
func FirstDocument(name string, data []byte) ([]byte, error) {
	if len(data) > limit.SettingsBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB for a configuration file", printable(name), limit.SettingsBytes>>20)
	}
	converted, err := yaml.YAMLToJSON(data)
	if err != nil {
		return nil, syntaxErrorIn(name, err)
	}
	return converted, nil
}

// Document is FirstDocument for a file that may hold no more, such as a configuration.
func Document(name string, data []byte) ([]byte, error) {
	first, err := FirstDocument(name, data)
	if err != nil {
		return nil, err
	}
	documents := goyaml.NewDecoder(bytes.NewReader(data))
	for i := 0; ; i++ {
		var document goyaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return first, nil
		case err != nil:
			return nil, syntaxErrorIn(name, err)
		case i > 0 && document.Content[0].Tag != "!!null":
			return nil, fmt.Errorf("%s: line %d: a second document begins here, and the file may hold only one", printable(name), document.Line)
		}
	}
}

func syntaxErrorIn(name string, err error) error {
	syntax := yamljson.SyntaxError(err)
	if syntax.Line == 0 {
		return fmt.Errorf("%s: %w", printable(name), syntax)
	}
	return fmt.Errorf("%s: line %d: %w", printable(name), syntax.Line, syntax)
}
