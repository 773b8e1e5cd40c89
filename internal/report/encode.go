package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
)

// APIVersion is the version of every JSON and YAML document.
const APIVersion = "nodefit/v1"

// Format is the value of the --output flag.
type Format string

// The output formats.
const (
	FormatText Format = "text"
	FormatJSON Format = "json"
	FormatYAML Format = "yaml"
)

// Header starts every document.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// OK is true when the exit status is 0.
	OK bool `json:"ok"`
	// Sources names the input that nodefit found by itself.
	Sources []string `json:"sources,omitempty"`
	// Notes concern the input as a whole. Warnings repeats the texts of its hints and gaps.
	Notes    note.List `json:"notes,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	// Lead holds the notes that text shows above the answer.
	Lead note.List `json:"-"`
}

// encode writes an object with the members of head and then a list named key.
// The list is streamed, since it may have an entry for every pod of a fleet.
func encode[Head, Item any](w io.Writer, format Format, head Head, key string, items iter.Seq[Item]) error {
	out := bufio.NewWriter(w)
	write := encodeJSON[Head, Item]
	if format == FormatYAML {
		write = encodeYAML[Head, Item]
	}
	if err := write(out, head, key, items); err != nil {
		return err
	}
	return out.Flush()
}

func encodeJSON[Head, Item any](out io.Writer, head Head, key string, items iter.Seq[Item]) error {
	data, err := marshalJSON(head, "")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s,\n  %q: [", bytes.TrimSuffix(data, []byte("\n}")), key)
	separator, end := "\n    ", "]\n}\n"
	for item := range items {
		if data, err = marshalJSON(item, "    "); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s%s", separator, data); err != nil {
			return err
		}
		separator, end = ",\n    ", "\n  ]\n}\n"
	}
	_, err = io.WriteString(out, end)
	return err
}

// marshalJSON also escapes the control characters that JSON lets through.
func marshalJSON[T any](value T, prefix string) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return words.PrintableJSON(bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))), nil
}

func encodeYAML[Head, Item any](out io.Writer, head Head, key string, items iter.Seq[Item]) error {
	if err := writeYAML(out, head); err != nil {
		return err
	}
	opening := key + ":\n"
	for item := range items {
		fmt.Fprint(out, opening)
		opening = ""
		if err := writeYAML(out, []Item{item}); err != nil {
			return err
		}
	}
	if opening != "" {
		fmt.Fprintln(out, key+": []")
	}
	return nil
}

func writeYAML[T any](out io.Writer, value T) error {
	data, err := marshalJSON(value, "")
	if err == nil {
		data, err = words.PrintableYAML(data)
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}
