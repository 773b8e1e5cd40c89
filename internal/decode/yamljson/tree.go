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
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/nodefit/nodefit/internal/decode/limit"
)

// Error is a fault at a line of the text that was converted.
type Error struct {
	// Line counts from 1, and is 0 where the parser names none.
	Line  int
	Cause error
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Aliases is what anchors and aliases do in a document.
type Aliases struct {
	// Anchors says that it defines some, which text that follows could refer to.
	Anchors bool
	// Added counts the values that aliases add. A long string counts as several.
	Added int
}

// bytesPerValue is how much of a string costs as much as a value.
const bytesPerValue = 64

// Append appends the JSON form of one document to out.
func Append(out, document []byte) ([]byte, Aliases, error) {
	if converted, sure := appendBlock(out, document); sure {
		return converted, Aliases{}, nil
	}
	return appendParsed(out, document)
}

// largeTree lets only one large document be a tree at a time.
var largeTree sync.Mutex

func appendParsed(out, document []byte) ([]byte, Aliases, error) {
	first, err := parse(out, document)
	if err == nil {
		err = first.Rest
	}
	return first.JSON, first.aliases, err
}

// ErrSecondDocument is the fault of a text that should hold only one.
var ErrSecondDocument = errors.New("a second document begins here")

// Parsed is the first document of a text.
type Parsed struct {
	JSON []byte
	// Rest is nil unless another document follows that is not empty.
	Rest    error
	aliases Aliases
}

// First converts the first of a text's documents, whatever follows it.
func First(text []byte) (Parsed, error) { return parse(nil, text) }

func parse(out, text []byte) (Parsed, error) {
	values := countValues(text)
	if values > limit.TreeValues {
		return Parsed{}, &Error{Cause: fmt.Errorf("more than the limit of %d values in one document of flow style, anchors or tags; save it with -o yaml or -o json", limit.TreeValues)}
	}
	if values > limit.TreeValues/10 {
		largeTree.Lock()
		defer largeTree.Unlock()
	}
	text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	parser := yaml.NewDecoder(bytes.NewReader(text))
	var root yaml.Node
	if err := parser.Decode(&root); errors.Is(err, io.EOF) {
		return Parsed{JSON: append(out, "null"...)}, nil
	} else if err != nil {
		return Parsed{}, syntaxError(err)
	}
	w := treeWriter{out: out, maxLength: len(out) + limit.ObjectBytes, strings: nonSpecificTags(text)}
	err := w.value(root.Content[0], 0)
	return Parsed{w.out, rest(parser), Aliases{definesAnchor(&root), w.aliased}}, err
}

func rest(parser *yaml.Decoder) error {
	for {
		var next yaml.Node
		switch err := parser.Decode(&next); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return syntaxError(err)
		case next.Content[0].Tag != "!!null":
			return &Error{next.Line, ErrSecondDocument}
		}
	}
}

// countValues is an upper bound that needs no parser: every value but the first
// follows one of these marks.
func countValues(document []byte) (count int) {
	for i, c := range document {
		switch c {
		case ',', '[', '{':
			count++
		case ':', '-', '?':
			if i+1 == len(document) || document[i+1] <= ' ' {
				count++
			}
		}
	}
	return count
}

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// syntaxError takes the line out of the parser's error, and the name out of the
// only one that repeats the input.
func syntaxError(err error) error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	problem := parts[2]
	if strings.HasPrefix(problem, "unknown anchor") {
		problem = "an alias names no anchor"
	}
	return &Error{line, fmt.Errorf("invalid YAML: %.200s", problem)}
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
	// strings holds the places of the scalars that "!" makes strings.
	strings map[position]bool
}

// spend accounts for one more value.
func (w *treeWriter) spend(node *yaml.Node, depth int) error {
	if w.inAlias > 0 {
		w.aliased += 1 + len(node.Value)/bytesPerValue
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
		if node.Style == 0 && w.strings[position{node.Line, node.Column}] {
			w.out = appendString(w.out, []byte(node.Value))
			return nil
		}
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
