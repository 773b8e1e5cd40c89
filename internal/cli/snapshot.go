package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/snapshot"
	"github.com/nodefit/nodefit/internal/source"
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
			write := snapshot.Write
			if f.output.Format == report.FormatYAML {
				write = snapshot.WriteYAML
			}
			return cmp.Or(notes.Flush(), write(cmd.OutOrStdout(), inv))
		},
	}
	cmd.Flags().BoolVar(&f.source.HostOnly, "host-only", false, "save only the host's files, without asking the API server")
	f.addTo(cmd)
	return cmd
}
