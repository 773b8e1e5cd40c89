package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/note"
)

type checkFlags struct {
	manifestFlags
	resize, emptyNode, kubeletOnly, maxReplicas bool
}

func newCheck() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check -f FILE",
		Short: "Would these pods or workloads be admitted?",
		Long: `Check takes each manifest through the API server, the scheduler's node-local
filters and the kubelet's admission. Pods are admitted in order, each counting
against the next. Without --node, any node of the state may take them.`,
		Example: `  # Against the current cluster
  nodefit check -f pod.yaml --node node-a

  # Against a dump, in CI
  helm template shop ./chart | nodefit check -f - -n shop --state state.yaml

  # On the node, with its CPU, memory and device managers
  sudo nodefit check -f pod.yaml --host-root /

  # Would this resize be accepted?
  nodefit check -f bigger.yaml --resize`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.resize, "resize", false, "judge each Pod as an in-place resize of the running pod of that name")
	flags.BoolVar(&f.emptyNode, "empty-node", false, "count only DaemonSet and static pods, as on a node that an autoscaler adds")
	flags.BoolVar(&f.kubeletOnly, "kubelet-only", false, "leave the scheduler's filters out")
	flags.BoolVar(&f.maxReplicas, "max-replicas", false, "also find how many replicas of each manifest would fit")
	f.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("resize", "static", "max-replicas")
	cmd.MarkFlagsMutuallyExclusive("resize", "empty-node")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command) error {
	q, err := f.read(cmd)
	if err != nil {
		return err
	}
	outcomes, err := f.simulate(cmd, q)
	if err != nil {
		return err
	}
	var tally report.Tally
	for i := range outcomes {
		tally.Add(outcomes[i].Results...)
	}
	if tally.Pods() == 0 && !f.maxReplicas {
		return fmt.Errorf("%s: there is no pod to check: %s", q.manifests[0].Origin, outcomes[0].Skipped)
	}
	verdict := tally.Verdict()
	if tally.Pods() == 0 && f.caution().Accepted.Open(q.inventory.NotesOn(f.source.Node)) != nil {
		verdict = lifecycle.Unknown
	}
	header := f.header(q.inventory, verdict)
	header.Lead = header.Lead.Where(func(n note.Note) bool { return n.Code.Weight() != note.Gap || tally.Pods() == 0 })
	err = f.output.print(cmd, header,
		func(w io.Writer, format report.Format, header report.Header) error {
			return report.WriteCheck(w, format, header, outcomes)
		},
		func(t *report.Text) { t.Outcomes(outcomes) })
	if err != nil {
		return err
	}
	return exitFor(verdict)
}

func (f *checkFlags) simulate(cmd *cobra.Command, q *question) ([]simulate.Outcome, error) {
	if _, err := f.selectedNodes(q.inventory); err != nil {
		return nil, err
	}
	// A pod that names its node may name any of them.
	all := q.inventory.Objects.Nodes
	if f.emptyNode {
		all = asNew(all)
		q.inventory.Notes.Add(note.Newf(note.StandIn, "with --empty-node, each node is healthy and has only its DaemonSet and static pods"))
	}
	nodes, err := simulatedNodes(q.inventory, all)
	if err != nil {
		return nil, err
	}
	if f.emptyNode {
		for i, node := range nodes {
			nodes[i] = node.Without(slices.DeleteFunc(node.Scheduler.Pods(), isOnEveryNode)...)
		}
	}
	q.options.KubeletOnly, q.options.MaxReplicas = f.kubeletOnly, f.maxReplicas
	simulator := simulate.New(q.inventory.Objects, nodes, q.options)
	var outcomes []simulate.Outcome
	switch {
	case f.resize:
		outcomes, err = simulator.Resize(q.manifests)
	case f.static:
		outcomes, err = simulator.Static(q.manifests)
	default:
		outcomes, err = simulator.Place(cmd.Context(), q.manifests)
	}
	for _, workload := range q.unjudged {
		outcomes = append(outcomes, simulator.Unjudged(workload))
	}
	return outcomes, err
}

// asNew returns the nodes without the passing troubles that a new one would not have.
func asNew(nodes []*v1.Node) []*v1.Node {
	fresh := make([]*v1.Node, len(nodes))
	for i, node := range nodes {
		fresh[i] = node.DeepCopy()
		fresh[i].Spec.Unschedulable, fresh[i].Status.Conditions = false, nil
		fresh[i].Spec.Taints = slices.DeleteFunc(fresh[i].Spec.Taints, func(t v1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	}
	return fresh
}

func isOnEveryNode(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return footprint.IsMirror(pod) || footprint.IsStatic(pod) || owner != nil && owner.Kind == "DaemonSet"
}
