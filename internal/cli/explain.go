package cli

import (
	"io"
	"path"
	"slices"
	"time"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/simulate"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

type explainFlags struct {
	commonFlags
	message, since string
	files          []string
}

func newExplain() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [[NAMESPACE/]POD | KIND/NAME]",
		Short: "Why was that pod rejected?",
		Long: `Explain decodes a kubelet's refusal, judges the pod again, and accounts for the
difference between then and now. It says what is proved and what is only likely,
whether a retry can work, and whether a controller will loop. With no pod and no
text it explains all rejected pods, grouped by owner and cause.

Exit status: 0 nothing was rejected; 1 a rejection is explained; 2 bad usage or
input; 3 it cannot tell why.`,
		Example: `  nodefit explain shop/api-7d9c8b6f5-x2x4k
  nodefit explain deploy/api -n shop --since 1h
  nodefit explain --state state.yaml
  nodefit explain --message 'Pod Predicate NodeAffinity failed'
  kubectl describe pod api | nodefit explain -f -
  journalctl -u kubelet -o short-iso | sudo nodefit explain -f - --host-root /`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.message, "message", "", "a rejection's message or reason, as `text`")
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil,
		"`file` with output of kubectl describe pod, get events or get pods, a pod's YAML, or the kubelet's log; - for standard input (repeatable)")
	cmd.Flags().StringVar(&f.since, "since", "", "leave out rejections before this `time`: an age such as 1h, or RFC 3339")
	f.addTo(cmd)
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, args []string) error {
	query, err := f.query(cmd, args)
	if err != nil {
		return err
	}
	f.source.Want.Events, f.source.Want.Workloads, f.source.Want.OwnNamespace, f.source.Want.Pod = true, true, true, query.Pod
	// Pods alone say much, and a message says something with no state at all.
	f.source.NodeOptional = query.Text != nil || len(f.source.State) > 0
	// Text may come from anywhere, and nobody asked about this machine.
	f.source.NoLocalKubelet = query.Text != nil
	inv, err := f.load(cmd)
	if err != nil {
		return err
	}
	if _, err := f.selectedNodes(inv); err != nil && len(inv.Objects.Nodes) > 0 {
		return err
	}
	if query.Owner != "" {
		query = podOrOwner(cmd, inv, query, args[0])
	}
	if query.Namespace == "" && query.Text == nil {
		query.Namespace = inv.PodsOf
	}
	pipeline, open := f.pipeline(), withOpenNotes(inv, f.caution().Accepted)
	query.ToFit = func(pod *v1.Pod, state *nodestate.State) string { return simulate.HintForStored(pipeline, pod, state) }
	explanations, err := explain.Explain(open, pipeline, query)
	if err != nil {
		return err
	}
	answer := report.ExplainAnswer{Explanations: explanations, Waiting: explain.Waiting(inv, query), Notes: inv.NotesOn(query.Node)}
	verdict := explain.Verdict(explanations)
	if len(explanations) == 0 {
		verdict, answer.Nothing = noRejection(open, query)
		if verdict == lifecycle.Unknown && len(inv.Objects.Pods) > 0 && !open.HasAllPods(query.Node) {
			answer.Gaps = open.NotesOn(query.Node).Of(note.Gap)
		}
	}
	if err := f.output.print(cmd, f.header(inv, verdict),
		func(w io.Writer, format report.Format, header report.Header) error {
			return report.WriteExplanations(w, format, header, answer)
		},
		func(t *report.Text) { t.Explanations(answer) }); err != nil {
		return err
	}
	return exitFor(verdict)
}

// withOpenNotes returns the inventory with the notes on its Nodes, and without
// those that the user has accepted.
func withOpenNotes(inv *inventory.Inventory, accepted note.Accepted) *inventory.Inventory {
	open := *inv
	open.Notes = slices.Clone(inv.Notes)
	for _, node := range inv.Objects.Nodes {
		open.Notes = append(open.Notes, simulate.Silence(node)...)
	}
	open.Notes = open.Notes.Without(accepted.Codes()...)
	open.PodsUnlisted = inv.PodsUnlisted && !accepted.Has(note.NoPods)
	return &open
}

// noRejection tells a clean result from one where a rejected pod could have gone unseen.
func noRejection(inv *inventory.Inventory, query explain.Query) (lifecycle.Verdict, string) {
	var scope, since string
	if query.Owner != "" {
		scope = " of " + query.Owner
	}
	if query.Namespace != "" {
		scope += " in " + query.Namespace
	}
	if !query.Since.IsZero() {
		since = " since " + query.Since.UTC().Format(time.RFC3339)
	}
	subject, clean := "a pod"+scope, "No pod"+scope+" was rejected"
	if query.Pod != "" {
		name := path.Join(query.Namespace, query.Pod)
		subject, clean = "pod "+name, "Pod "+name+" was not rejected"
	}
	if why := explain.Unseen(inv, query); why != "" {
		return lifecycle.Unknown, "Cannot tell whether " + subject + " was rejected" + since + ": " + why
	}
	return lifecycle.Admit, clean + since + ", as far as the input shows."
}
