package cli

import (
	"cmp"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/note"
)

func newRender() *cobra.Command {
	var f manifestFlags
	cmd := &cobra.Command{
		Use:   "render -f FILE",
		Short: "What pod would the kubelet receive for this manifest?",
		Long: `Render prints one pod for each manifest, as its controller and the API server
leave the fields that admission reads. It lists the changes on standard error.
Webhooks are not run.`,
		Example: `  nodefit render -f deployment.yaml --state state.yaml
  nodefit render -f etcd.yaml --static --node node-a --cpu-partitioning`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return render(cmd, &f) },
	}
	f.addTo(cmd)
	return cmd
}

func render(cmd *cobra.Command, f *manifestFlags) error {
	f.source.NodeOptional = true
	q, err := f.read(cmd)
	if err != nil {
		return err
	}
	nodes, err := nodesToRenderFor(q, f.static)
	if err != nil {
		return err
	}
	simulator := simulate.New(q.inventory.Objects, nodes, q.options)
	makePods := simulator.Render
	if f.static {
		makePods = simulator.RenderStatic
	}
	renderings, err := makePods(q.manifests)
	if err != nil {
		return err
	}

	var pods []*v1.Pod
	var tally report.Tally
	notes := f.output.text(cmd.ErrOrStderr())
	notes.Notes(q.inventory.Used, append(q.inventory.Notes.Of(note.Remark, note.Hint), unjudgedNotes(q.unjudged)...))
	for i := range renderings {
		notes.Changes(&renderings[i])
		tally.Add(renderings[i].Result)
		if pod := renderings[i].Pod; pod != nil {
			pods = append(pods, pod)
		}
	}
	return cmp.Or(notes.Flush(), report.WritePods(cmd.OutOrStdout(), f.output.Format, pods), exitFor(tally.Verdict()))
}

// nodesToRenderFor makes up a Node if the state has none, to carry what the
// flags say of its kubelet.
func nodesToRenderFor(q *question, static bool) ([]simulate.Node, error) {
	inv, name := q.inventory, q.options.Node
	if len(inv.Objects.Nodes) > 0 {
		if name != "" && inv.Node(name) == nil {
			return nil, noSuchNode(name)
		}
		return emptyNodes(inv), nil
	}
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if static && name == "" {
		node.Name = "node"
		inv.Notes.Add(note.Newf(note.StandIn, `a static pod is named after its node; "node" stands in for --node`))
	}
	return []simulate.Node{simulate.NewNode(node, nil, inv.FactsOf(name))}, nil
}

func emptyNodes(inv *inventory.Inventory) (nodes []simulate.Node) {
	for _, node := range inv.Objects.Nodes {
		nodes = append(nodes, simulate.NewNode(node, nil, inv.FactsOf(node.Name)))
	}
	return nodes
}
