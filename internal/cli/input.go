package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/internal/source"
	"github.com/nodefit/nodefit/lifecycle"
)

// localRoot is where to look for a running kubelet. Tests point it away from their machine.
var localRoot = "/"

// commonFlags are the flags of every command that reads a cluster.
type commonFlags struct {
	source  source.Options
	output  outputFlag
	enforce bool
	strict  bool
}

func (f *commonFlags) addTo(cmd *cobra.Command) {
	f.output.addTo(cmd)
	cmd.Flags().BoolVar(&f.enforce, "enforce-workload-capacity", false, "reject a pod whose workload capacity the node lacks, as a patched kubelet with this flag does")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "make the verdict unknown if anything had to be assumed")
	f.source.AddFlags(cmd.Flags())
	_ = cmd.RegisterFlagCompletionFunc("node", cobra.NoFileCompletions) // the flag exists
}

func (f *commonFlags) checks() []lifecycle.Option {
	if f.enforce {
		return []lifecycle.Option{lifecycle.EnforceWorkloadCapacity()}
	}
	return nil
}

func (f *commonFlags) load(cmd *cobra.Command) (*inventory.Inventory, error) {
	progress := newProgress(cmd.ErrOrStderr())
	defer progress.clear()
	f.source.Stdin, f.source.Progress, f.source.LocalRoot = cmd.InOrStdin(), progress.update, localRoot
	return source.Load(cmd.Context(), f.source)
}

// selectedNodes returns the Node that --node names or, without that flag, all.
func (f *commonFlags) selectedNodes(inv *inventory.Inventory) ([]*v1.Node, error) {
	if f.source.Node == "" {
		return inv.Objects.Nodes, nil
	}
	if node := inv.Node(f.source.Node); node != nil {
		return []*v1.Node{node}, nil
	}
	return nil, noSuchNode(f.source.Node)
}

func noSuchNode(name string) error { return fmt.Errorf("--node: the state has no Node %q", name) }

func headerOf(inv *inventory.Inventory, verdict lifecycle.Verdict) report.Header {
	return report.Header{OK: verdict == lifecycle.Admit, Sources: inv.Used, Warnings: inv.Warnings}
}

// simulatedNodes returns the nodes with those of their pods that keep accepts.
func simulatedNodes(inv *inventory.Inventory, nodes []*v1.Node, keep func(*v1.Pod) bool) ([]simulate.Node, error) {
	podsOn := inv.PodsByNode()
	simulated := make([]simulate.Node, len(nodes))
	for i, node := range nodes {
		pods := slices.DeleteFunc(podsOn[node.Name], func(pod *v1.Pod) bool { return !keep(pod) })
		simulated[i] = simulate.NewNode(node, pods, inv.FactsOf(node.Name))
		if err := simulate.CheckTotals(simulated[i].Kubelet); err != nil {
			return nil, err
		}
	}
	return simulated, nil
}

func everyPod(*v1.Pod) bool { return true }

// pipeline returns the kubelet's chain as the flags ask for it.
func (f *commonFlags) pipeline() *lifecycle.Pipeline {
	checks := f.checks()
	if f.strict {
		checks = append(checks, lifecycle.Strict())
	}
	return lifecycle.New(checks...)
}

func (f *commonFlags) header(inv *inventory.Inventory, verdict lifecycle.Verdict) report.Header {
	return headerOf(inv, verdict)
}
