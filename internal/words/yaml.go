package words

import (
	"bytes"
	"fmt"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// PrintableYAML converts JSON to YAML that escapes what PrintableJSON does.
func PrintableYAML(data []byte) ([]byte, error) {
	// The YAML parser behind the conversion refuses raw control characters.
	converted, err := yaml.JSONToYAML(PrintableJSON(data))
	if err != nil || !bytes.ContainsFunc(converted, isHidden) {
		return converted, err
	}
	// Only double quotes allow escapes.
	var document goyaml.Node
	if err := goyaml.Unmarshal(converted, &document); err != nil {
		return nil, err
	}
	quoteHidden(&document)
	var quoted, escaped bytes.Buffer
	encoder := goyaml.NewEncoder(&quoted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&document); err != nil {
		return nil, err
	}
	for _, r := range quoted.String() {
		if isHidden(r) {
			fmt.Fprintf(&escaped, `\U%08X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.Bytes(), nil
}

func quoteHidden(node *goyaml.Node) {
	if strings.ContainsFunc(node.Value, isHidden) {
		node.Style = goyaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteHidden(child)
	}
}
