package cli

import (
	"bytes"
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/snapshot"
	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/lifecycle"
)

func newSnapshot() *cobra.Command {
	var f commonFlags
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save all that the answers depend on, for replay elsewhere",
		Long: `Snapshot writes one file to standard output, which gives the same answers through
--state. It keeps only the fields that admission reads: no environment values,
commands, images, tokens, keys or unrelated annotations.`,
		Example: `  nodefit snapshot --node node-a > node-a.json

  # The host's part alone, to combine with state fetched elsewhere
  ssh node-a sudo nodefit snapshot --host-only > host.json
  nodefit check -f pod.yaml --state state.yaml --state host.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f.source.Want = source.Want{Events: true, Workloads: true, Classes: true}
			inv, err := f.load(cmd)
			if err != nil {
				return err
			}
			notes := f.output.text(cmd.ErrOrStderr())
			notes.Notes(inv.Used, f.header(inv, lifecycle.Admit).Lead)
			return cmp.Or(notes.Flush(), writeSnapshot(cmd.OutOrStdout(), f.output.Format, inv))
		},
	}
	cmd.Flags().BoolVar(&f.source.HostOnly, "host-only", false, "save only the host's files, without asking the API server")
	f.addTo(cmd)
	return cmd
}

func writeSnapshot(w io.Writer, format report.Format, inv *inventory.Inventory) error {
	if format != report.FormatYAML {
		return snapshot.Write(w, inv)
	}
	var document bytes.Buffer
	if err := snapshot.Write(&document, inv); err != nil {
		return err
	}
	converted, err := words.PrintableYAML(document.Bytes())
	if err == nil {
		_, err = w.Write(converted)
	}
	return err
}
