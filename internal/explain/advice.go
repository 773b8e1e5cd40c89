package explain

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/words"
)

// toFit is given only if today's verdict repeats the refusal. Otherwise a change
// could pass every check in sight, and meet the same refusal again.
func (g *group) toFit(query Query) string {
	q := g.example
	if query.ToFit == nil || g.Retry.Answer != No || q.finding(q.now) == nil || !q.today.complete {
		return ""
	}
	return query.ToFit(q.now.Pod, q.room())
}

// stopCommands leave out scaling down and draining, which would take healthy pods too.
func (g *group) stopCommands() (commands []string) {
	q, kind := g.example, kindOf(g.Owner)
	if habits[kind] == "" || g.Loop.Answer == No || g.Loop.Answer == Maybe && len(g.members) < 2 {
		return nil
	}
	// A rule of the kubelet's is likely to hold on the next node too.
	open := q.today != nil && !q.today.kubelet.Node().Spec.Unschedulable
	if g.Loop.Answer == Yes && open && len(g.Nodes) == 1 && q.usesScheduler() && kind != "DaemonSet" && g.Cause != KubeletOnlyRule && g.Cause != BoundToRefuse {
		commands = append(commands, "kubectl cordon -- "+words.ShellWord(g.Nodes[0])+"  # keeps all new pods off the node, until you uncordon it")
	}
	if kind != "Job" { // whose template cannot change
		commands = append(commands, "kubectl edit -n "+q.namespaceWord()+" "+words.ShellWord(g.Owner)+"  # make the template fit the node, or avoid it")
	}
	return commands
}

// The most names in a command while a selector would do, and at all.
const fewNames, maxNames = 5, 200

// clearCommands leave alone a pod whose name can come back, and one that is the
// only copy of its spec.
func (g *group) clearCommands() []string {
	q := g.example
	if !slices.Contains([]string{"Deployment", "ReplicaSet", "ReplicationController", "Job", "CronJob"}, kindOf(g.Owner)) {
		return nil
	}
	var failed []*v1.Pod
	var names []string
	for _, in := range g.members {
		if pod := q.history.object(in.pod); pod != nil && in.namesake == nil && !in.guessedPod && pod.Status.Phase == v1.PodFailed {
			failed, names = append(failed, pod), append(names, words.ShellWord(pod.Name))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	command := "kubectl delete pods -n " + q.namespaceWord()
	if len(failed) > fewNames {
		if selectors := g.selectorsOf(failed); selectors != "" {
			return []string{command + selectors + "  # in the input, this selects these " + words.Count(len(failed), "pod") + " and no other"}
		}
	}
	var commands []string
	for chunk := range slices.Chunk(sortedNames(names), maxNames) {
		commands = append(commands, command+" -- "+strings.Join(chunk, " "))
	}
	return commands
}

// selectorsOf returns kubectl's flags for exactly these pods, or "" if they would
// take another, such as one that crashed and has logs to read.
func (g *group) selectorsOf(failed []*v1.Pod) string {
	h, namespace, node := g.example.history, failed[0].Namespace, ""
	shared, where := labels.Merge(failed[0].Labels, nil), "status.phase=Failed"
	for _, pod := range failed {
		for key, value := range shared {
			if own, ok := pod.Labels[key]; !ok || own != value {
				delete(shared, key)
			}
		}
	}
	if len(g.Nodes) == 1 {
		node = g.Nodes[0]
		where += "," + fields.OneTermEqualSelector("spec.nodeName", node).String()
	}
	selector, err := labels.ValidatedSelectorFromSet(shared)
	if err != nil || len(shared) == 0 || h.whyIncomplete(namespace, node) != "" {
		return ""
	}
	meant := sets.New(failed...)
	for _, pod := range h.inv.Objects.Pods {
		if pod.Namespace == namespace && pod.Status.Phase == v1.PodFailed && agree(node, pod.Spec.NodeName) && selector.Matches(labels.Set(pod.Labels)) && !meant.Has(pod) {
			return ""
		}
	}
	return " -l " + words.ShellWord(selector.String()) + " --field-selector " + words.ShellWord(where)
}
