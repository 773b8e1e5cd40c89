package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/lifecycle"
)

// detailedNodes is the most nodes whose text names every holder.
const detailedNodes = 3

func newNode() *cobra.Command {
	var f commonFlags
	cmd := &cobra.Command{
		Use:   "node [NAME]",
		Short: "What does this node hold, as its kubelet counts it?",
		Long: `Node prints the kubelet's ledger: who holds each resource, host port, exclusive
CPU and device, where the scheduler's sum differs, and whether the node is under
pressure or its workload partitioning inconsistent.`,
		Example: `  nodefit node node-a
  sudo nodefit node --host-root /
  nodefit node --state state.yaml -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				if f.source.Node != "" && f.source.Node != args[0] {
					return fmt.Errorf("two nodes are named: %q, and %q by --node", args[0], f.source.Node)
				}
				f.source.Node = args[0]
			}
			return showNodes(cmd, &f)
		},
	}
	f.addTo(cmd)
	return cmd
}

func showNodes(cmd *cobra.Command, f *commonFlags) error {
	inv, err := f.load(cmd)
	if err != nil {
		return err
	}
	selected, err := f.selectedNodes(inv)
	if err != nil {
		return err
	}
	nodes, err := simulatedNodes(inv, selected, everyPod)
	if err != nil {
		return err
	}
	ledgers := make([]report.Ledger, len(nodes))
	for i, node := range nodes {
		ledgers[i] = report.LedgerOf(node, partitioningSwitches(inv, node.Name()))
	}
	header := headerOf(inv, lifecycle.Admit)
	header.Warnings = append(header.Warnings, inv.Assumptions...)
	return f.output.print(cmd, header,
		func(w io.Writer, format report.Format, header report.Header) error {
			return report.WriteLedgers(w, format, header, ledgers)
		},
		func(t *report.Text) {
			for i := range ledgers {
				t.Ledger(&ledgers[i], len(ledgers) > detailedNodes)
			}
		})
}

func partitioningSwitches(inv *inventory.Inventory, node string) (switches report.Switches) {
	if inv.Partitioned || inv.Objects.Infrastructure != nil {
		switches.Cluster = &inv.Partitioned
	}
	if inv.HasHostFacts(node) {
		switches.PinningFile = new(inv.Facts[node].Partitioned)
	}
	return switches
}
