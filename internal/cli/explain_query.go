package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/inventory"
)

// shortNames are kubectl's, by kind.
var shortNames = map[string]string{
	"Deployment": "deploy", "ReplicaSet": "rs", "StatefulSet": "sts", "DaemonSet": "ds",
	"Job": "job", "CronJob": "cj", "ReplicationController": "rc",
}

// ownerKind reads a kind as kubectl does, or returns "".
func ownerKind(word string) string {
	word = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(word), ".apps"), ".batch")
	for kind, short := range shortNames {
		if word == short || strings.EqualFold(strings.TrimSuffix(word, "s"), kind) {
			return kind
		}
	}
	return ""
}

func (f *explainFlags) query(cmd *cobra.Command, args []string) (query explain.Query, err error) {
	flag := cmd.Flags().Lookup("namespace").Value
	query = explain.Query{Node: f.source.Node, Namespace: flag.String()}
	query.InputNamed = len(f.source.State) > 0 || slices.ContainsFunc([]string{"host-root", "kubeconfig", "context", "node", "namespace"}, cmd.Flags().Changed)
	if query.Since, err = parseSince(f.since, time.Now()); err != nil {
		return query, err
	}
	if len(args) == 1 {
		parts := strings.Split(args[0], "/")
		query.Pod = parts[len(parts)-1]
		switch {
		case len(parts) > 2 || slices.Contains(parts, "") || strings.ContainsAny(args[0], " \t\n"):
			return query, fmt.Errorf("%.60q is not POD or NAMESPACE/POD, nor KIND/NAME; give a message with --message", args[0])
		case len(parts) == 1 || parts[0] == "pod": // as kubectl get -o name prints it
		case ownerKind(parts[0]) != "":
			query.Pod, query.Owner = "", ownerKind(parts[0])+"/"+parts[1]
		case query.Namespace == "" || query.Namespace == parts[0]:
			if err := flag.Set(parts[0]); err != nil {
				return query, err
			}
		case parts[0] != "po" && parts[0] != "pods":
			return query, fmt.Errorf("two namespaces are named: %q, and %q by --namespace", parts[0], query.Namespace)
		}
		query.Namespace = f.source.Namespace()
	}
	query.Text, err = f.text(cmd)
	return query, err
}

// podOrOwner settles an argument such as jobs/x, which is a pod if a namespace "jobs" has one.
func podOrOwner(cmd *cobra.Command, inv *inventory.Inventory, query explain.Query, arg string) explain.Query {
	namespace, name, _ := strings.Cut(arg, "/")
	if (query.Namespace == namespace || !cmd.Flags().Changed("namespace")) && explain.Mentions(inv, query.Text, namespace, name) {
		query.Namespace, query.Pod, query.Owner = namespace, name, ""
	}
	return query
}

func parseSince(value string, now time.Time) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(value); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); err == nil && strings.HasSuffix(value, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	at, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return at, fmt.Errorf("--since: %.40q is neither an age such as 90m nor a time such as 2026-01-02T15:04:05Z", value)
	}
	return at, nil
}
