package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/internal/words"
)

// text returns what --message and -f hold, or nil if neither was given.
func (f *explainFlags) text(cmd *cobra.Command) (*explain.Text, error) {
	if slices.Contains(f.files, "-") && slices.Contains(f.source.State, "-") {
		return nil, errors.New("-f and --state cannot both read standard input")
	}
	var text explain.Text
	var origins []string
	read := func(origin string, in io.Reader) error {
		origins = append(origins, origin)
		if err := readText(cmd.Context(), &text, in); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		return nil
	}
	readFile := func(name string) error {
		if name == "-" {
			return read("standard input", cmd.InOrStdin())
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return read(name, file)
	}
	if cmd.Flags().Changed("message") {
		if err := read("--message", strings.NewReader(f.message)); err != nil {
			return nil, err
		}
	}
	for _, name := range f.files {
		if err := readFile(name); err != nil {
			return nil, err
		}
	}
	switch {
	case origins == nil:
		return nil, nil
	case !text.Empty():
		return &text, nil
	}
	advice := "give a pod's status message or YAML, output of kubectl describe pod, get events or get pods, or the kubelet's log"
	if waits := text.Waiting(); len(waits) > 0 {
		advice = words.Printable(cmp.Or(words.Some(waits[0].Pods, 3), "the pod") + ": Pending, and " + waits[0].String())
	}
	return nil, fmt.Errorf("%s: there is no kubelet rejection in it\n%s", strings.Join(origins, ", "), advice)
}

// maxPastedObjects is the most text that is also decoded as objects. Of a longer
// one, the pods' names and statuses are read, but not their specs.
const maxPastedObjects = 32 << 20

var podOrEventKind = regexp.MustCompile(`kind"?: *"?(?:Pod|Event)`)

func readText(ctx context.Context, text *explain.Text, in io.Reader) error {
	in = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	head, err := io.ReadAll(io.LimitReader(in, maxPastedObjects))
	if err != nil {
		return err
	}
	var decoded *objects.Set
	if len(head) < maxPastedObjects && podOrEventKind.Match(head) {
		// A paste need not be whole objects, and is read line by line in any case.
		if inv, err := source.Load(ctx, source.Options{State: []string{"-"}, Stdin: bytes.NewReader(head), NodeOptional: true}); err == nil {
			decoded, inv.Objects.Notes = inv.Objects, inv.Notes
		}
	}
	return text.Read(io.MultiReader(bytes.NewReader(head), in), decoded)
}
