package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/report"
	"github.com/nodefit/nodefit/internal/source/files"
	"github.com/nodefit/nodefit/internal/source/files/limit"
	"github.com/nodefit/nodefit/lifecycle"
)

type explainFlags struct {
	commonFlags
	message string
	files   []string
}

func newExplain() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [[NAMESPACE/]POD]",
		Short: "Why was that pod rejected?",
		Long: `Explain decodes a kubelet's refusal, judges the pod again, and accounts for the
difference between then and now. It says what is proved and what is only likely,
whether a retry can work, and whether a controller will loop. With no pod and no
text it explains all rejected pods, grouped by owner and cause.

Exit status: 0 nothing was rejected; 1 a rejection is explained; 2 bad usage or
input; 3 it cannot tell why.`,
		Example: `  nodefit explain shop/api-7d9c8b6f5-x2x4k
  nodefit explain --state state.yaml
  nodefit explain --message 'Pod Predicate NodeAffinity failed'
  kubectl describe pod api | nodefit explain -f -
  journalctl -u kubelet -o short-iso | sudo nodefit explain -f - --host-root /`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.message, "message", "", "a rejection's message or reason, as `text`")
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil,
		"`file` with output of kubectl describe pod, get events or get pods, or the kubelet's log; - for standard input (repeatable)")
	f.addTo(cmd)
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, args []string) error {
	query, err := f.query(cmd, args)
	if err != nil {
		return err
	}
	f.source.Want.Events, f.source.Want.Workloads, f.source.Want.Pod = true, true, query.Pod
	// Pods alone say much, and a message says something with no state at all.
	f.source.NodeOptional = query.Text != nil || len(f.source.State) > 0
	inv, err := f.load(cmd)
	if err != nil {
		return err
	}
	if _, err := f.selectedNodes(inv); err != nil && len(inv.Objects.Nodes) > 0 {
		return err
	}
	explanations, err := explain.Explain(inv, f.pipeline(), query)
	if err != nil {
		return err
	}
	verdict, nothing := explain.Verdict(explanations), ""
	if len(explanations) == 0 {
		verdict, nothing = noRejection(inv, query, args)
	}
	if err := f.output.print(cmd, f.header(inv, verdict),
		func(w io.Writer, format report.Format, header report.Header) error {
			return report.WriteExplanations(w, format, header, inv.NotesOn("").Texts(), explanations)
		},
		func(t *report.Text) { t.Explanations(explanations, nothing, inv.NotesOn("").Texts()) }); err != nil {
		return err
	}
	return exitFor(verdict)
}

// noRejection tells a clean result from one where a rejected pod could have gone unseen.
func noRejection(inv *inventory.Inventory, query explain.Query, args []string) (lifecycle.Verdict, string) {
	subject, clean := "a pod", "No pod was rejected"
	if len(args) == 1 {
		subject, clean = "pod "+args[0], "Pod "+args[0]+" was not rejected"
	}
	if why := explain.Unseen(inv, query); why != "" {
		return lifecycle.Unknown, "Cannot tell whether " + subject + " was rejected: " + why
	}
	return lifecycle.Admit, clean + ", as far as the input shows."
}

func (f *explainFlags) query(cmd *cobra.Command, args []string) (query explain.Query, err error) {
	flag := cmd.Flags().Lookup("namespace").Value
	query = explain.Query{Node: f.source.Node, Namespace: flag.String()}
	if len(args) == 1 {
		parts := strings.Split(args[0], "/")
		switch {
		case len(parts) > 2 || slices.Contains(parts, "") || strings.ContainsAny(args[0], " \t\n"):
			return query, fmt.Errorf("%.60q is not POD or NAMESPACE/POD; give a message with --message", args[0])
		case len(parts) == 1 || parts[0] == "pod": // as kubectl get -o name prints it
		case query.Namespace != "" && query.Namespace != parts[0]:
			return query, fmt.Errorf("two namespaces are named: %q, and %q by --namespace", parts[0], query.Namespace)
		default:
			if err := flag.Set(parts[0]); err != nil {
				return query, err
			}
		}
		query.Namespace, query.Pod = f.source.Namespace(), parts[len(parts)-1]
	}
	query.Text, err = f.text(cmd)
	return query, err
}

// text returns what --message and -f hold, or nil if neither was given.
func (f *explainFlags) text(cmd *cobra.Command) (*explain.Text, error) {
	if slices.Contains(f.files, "-") && slices.Contains(f.source.State, "-") {
		return nil, errors.New("-f and --state cannot both read standard input")
	}
	var texts, origins []string
	if cmd.Flags().Changed("message") {
		texts, origins = append(texts, f.message), append(origins, "--message")
	}
	for _, name := range f.files {
		text, err := readText(name, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		if name == "-" {
			name = "standard input"
		}
		texts, origins = append(texts, text), append(origins, name)
	}
	if texts == nil {
		return nil, nil
	}
	text := explain.Parse(strings.Join(texts, "\n"))
	if text.Empty() {
		return nil, fmt.Errorf("%s: there is no kubelet rejection in it\n"+
			"give a pod's status message, output of kubectl describe pod, get events or get pods, or the kubelet's log", strings.Join(origins, ", "))
	}
	return text, nil
}

func readText(name string, in io.Reader) (string, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(in, limit.HeldBytes+1))
	if err != nil {
		return "", err
	}
	text, err := files.Text(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}
