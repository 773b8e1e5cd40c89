package snapshot

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
)

// adoptRejections makes each node's latest rejection its state, with the
// rejected pods as the API server would go on to show them.
func adoptRejections(inv *inventory.Inventory) {
	counted := sets.New[types.NamespacedName]()
	for _, r := range slices.Backward(inOrderOfWriting(inv.Rejections)) {
		node := r.State.Node()
		if _, adopted := inv.Facts[node.Name]; !adopted {
			adoptState(inv, r)
			for _, pod := range r.State.Pods() {
				counted.Insert(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
			}
		}
		if name := (types.NamespacedName{Namespace: r.Pod.Namespace, Name: r.Pod.Name}); !counted.Has(name) {
			counted.Insert(name)
			failed := *r.Pod
			failed.Spec.NodeName = node.Name
			failed.Status = v1.PodStatus{Phase: v1.PodFailed, Reason: r.Reason, Message: "Pod was rejected: " + r.Message}
			inv.Objects.Pods = append(inv.Objects.Pods, &failed)
		}
	}
}

// inOrderOfWriting puts right what a wrong clock did to the order of numbered
// records. The others keep their places.
func inOrderOfWriting(byTime []inventory.Rejection) []inventory.Rejection {
	numbered := slices.DeleteFunc(slices.Clone(byTime), func(r inventory.Rejection) bool { return r.Serial == 0 })
	slices.SortStableFunc(numbered, func(a, b inventory.Rejection) int { return cmp.Compare(a.Serial, b.Serial) })
	ordered := slices.Clone(byTime)
	for i, r := range ordered {
		if r.Serial != 0 {
			ordered[i], numbered = numbered[0], numbered[1:]
		}
	}
	return ordered
}

var numberedName = regexp.MustCompile(`^(\d{6,18})-[0-9a-f]{8}_`)

func serialOf(file string) (serial uint64) {
	if match := numberedName.FindStringSubmatch(filepath.Base(file)); match != nil {
		serial, _ = strconv.ParseUint(match[1], 10, 64) // the pattern leaves no error
	}
	return serial
}

func adoptState(inv *inventory.Inventory, r inventory.Rejection) {
	node, facts := r.State.Node(), *r.State.Facts()
	facts.StaticPods = nil // they are among the pods already
	inv.Facts[node.Name] = facts
	inv.Objects.Nodes = append(inv.Objects.Nodes, node)
	for _, counted := range r.State.Pods() {
		pod := *counted
		pod.Spec.NodeName = node.Name
		// The kubelet counts a pod until its containers have stopped.
		if footprint.IsFinished(&pod) {
			pod.Status.Phase = v1.PodRunning
		}
		inv.Objects.Pods = append(inv.Objects.Pods, &pod)
	}
	inv.Used = append(inv.Used, fmt.Sprintf("node %s as its kubelet recorded it at %s", node.Name, r.Time.Format(time.RFC3339)))
}
