// Package yamljson converts a YAML document to JSON with the meaning that
// kubectl gives it. Unlike kubectl's converter it keeps duplicate keys, so that
// they can be reported, and bounds what aliases expand to.
package yamljson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/nodefit/nodefit/internal/source/files/limit"
)

// Error is a fault at a line of the text that was converted.
type Error struct {
	// Line counts from 1, and is 0 where the parser names none.
	Line  int
	Cause error
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Append appends the JSON form of one document to out. It also reports whether
// the document defines anchors, which text that follows it could refer to.
func Append(out, document []byte) (converted []byte, anchors bool, err error) {
	if converted, sure := appendBlock(out, document); sure {
		return converted, false, nil
	}
	return appendParsed(out, document)
}

func appendParsed(out, document []byte) (converted []byte, anchors bool, err error) {
	parser := yaml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(document, []byte("\uFFFD"))))
	var root, second yaml.Node
	if err := parser.Decode(&root); errors.Is(err, io.EOF) {
		return append(out, "null"...), false, nil
	} else if err != nil {
		return nil, false, syntaxError(err)
	}
	if err := parser.Decode(&second); err == nil {
		return nil, false, &Error{second.Line, errors.New("a second document begins here")}
	} else if !errors.Is(err, io.EOF) {
		return nil, false, syntaxError(err)
	}
	w := treeWriter{out: out, maxLength: len(out) + limit.ObjectBytes}
	err = w.value(root.Content[0], 0)
	return w.out, definesAnchor(&root), err
}

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(err error) error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	return &Error{line, fmt.Errorf("invalid YAML: %.200s", parts[2])}
}

func definesAnchor(node *yaml.Node) bool {
	for _, child := range node.Content {
		if definesAnchor(child) {
			return true
		}
	}
	return node.Anchor != ""
}

type treeWriter struct {
	out       []byte
	maxLength int
	// inAlias counts the aliases being expanded, and aliased what they added.
	inAlias, aliased int
}

// spend accounts for one more value.
func (w *treeWriter) spend(node *yaml.Node, depth int) error {
	if w.inAlias > 0 {
		w.aliased++
	}
	switch {
	case depth > limit.Depth:
		return &Error{node.Line, limit.ErrDepth}
	case w.aliased > limit.AliasedValues:
		return &Error{node.Line, fmt.Errorf("aliases expand to more than the limit of %d values", limit.AliasedValues)}
	case len(w.out) > w.maxLength:
		return &Error{node.Line, limit.ErrObjectBytes}
	}
	return nil
}

func (w *treeWriter) value(node *yaml.Node, depth int) error {
	if err := w.spend(node, depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		w.inAlias++
		defer func() { w.inAlias-- }()
		return w.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return w.mapping(node, depth)
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for _, element := range node.Content {
			if err := w.value(element, depth+1); err != nil {
				return err
			}
			w.out = append(w.out, ',')
		}
		w.out = closeWith(w.out, ']')
		return nil
	default:
		var err error
		w.out, err = appendScalar(w.out, node)
		return err
	}
}

func (w *treeWriter) mapping(node *yaml.Node, depth int) error {
	entries, err := w.entries(node, depth)
	if err != nil {
		return err
	}
	w.out = append(w.out, '{')
	for _, e := range entries {
		w.out = append(appendString(w.out, []byte(e.key)), ':')
		if e.merged {
			w.inAlias++
		}
		if err := w.value(e.value, depth+1); err != nil {
			return err
		}
		if e.merged {
			w.inAlias--
		}
		w.out = append(w.out, ',')
	}
	w.out = closeWith(w.out, '}')
	return nil
}

// closeWith ends an object or list, whose every entry was followed by a comma.
func closeWith(out []byte, bracket byte) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = out[:last]
	}
	return append(out, bracket)
}
