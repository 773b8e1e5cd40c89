package explain

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/inventory"
	"github.com/nodefit/nodefit/internal/objects"
)

// Wait is a group of pods that no kubelet has seen, since they have no node yet.
type Wait struct {
	Pods []string `json:"pods,omitempty"`
	// Scheduler is empty for the default one, or if it is not known.
	Scheduler string `json:"scheduler,omitempty"`
	// Reason and Message are the scheduler's, and empty if it has said nothing.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// String says whom the pods wait for, and what that said.
func (w Wait) String() string {
	said := "which has said nothing so far"
	if text := cmp.Or(w.Message, w.Reason); text != "" {
		said = "which said: " + text
	}
	return "waiting for the " + strings.TrimSpace("scheduler "+w.Scheduler) + ", " + said
}

// Waiting returns the query's pods that wait for a scheduler, the largest group first.
func Waiting(inv *inventory.Inventory, query Query) []Wait {
	if query.Text != nil || query.Node != "" {
		return nil
	}
	h := newHistory(inv, nil)
	return h.waits(h.podsIn(query))
}

// Waiting returns the pods that the text shows to wait for a scheduler.
func (t *Text) Waiting() []Wait {
	h := newHistory(&inventory.Inventory{Objects: &objects.Set{Pods: t.pods}}, t)
	if waits := h.waits(t.pods); waits != nil {
		return waits
	}
	for _, e := range slices.Backward(t.events) {
		if e.reason == eventUnschedulable && h.latestEvent(&incident{sighting: sighting{pod: e.pod}}, eventScheduled) == nil {
			return []Wait{{Pods: sortedNames([]string{e.pod.String()}), Reason: e.reason, Message: e.message}}
		}
	}
	return nil
}

func (h *history) waits(pods []*v1.Pod) (waits []Wait) {
	index := map[[3]string]int{}
	for _, pod := range pods {
		if pod.Spec.NodeName != "" || footprint.IsFinished(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		w := Wait{Scheduler: customScheduler(pod)}
		if i := slices.IndexFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.PodScheduled }); i >= 0 {
			w.Reason, w.Message = pod.Status.Conditions[i].Reason, pod.Status.Conditions[i].Message
		} else if e := h.latestEvent(&incident{sighting: sighting{pod: refOf(pod)}}, eventUnschedulable); e != nil {
			w.Reason, w.Message = e.reason, e.message
		}
		key := [3]string{w.Scheduler, w.Reason, w.Message}
		i, ok := index[key]
		if !ok {
			i, index[key], waits = len(waits), len(waits), append(waits, w)
		}
		waits[i].Pods = append(waits[i].Pods, footprint.Name(pod))
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(len(b.Pods), len(a.Pods)) })
	return waits
}

// customScheduler returns the pod's scheduler, or "" for the default one or a nil pod.
func customScheduler(pod *v1.Pod) string {
	if pod == nil || pod.Spec.SchedulerName == v1.DefaultSchedulerName {
		return ""
	}
	return pod.Spec.SchedulerName
}

// awaitsKubelet reports whether a pod is bound, and its kubelet has given no verdict yet.
func awaitsKubelet(pod *v1.Pod) bool {
	status := &pod.Status
	return pod.Spec.NodeName != "" && !footprint.IsMirror(pod) && pod.DeletionTimestamp == nil &&
		status.Phase == v1.PodPending && status.StartTime == nil && len(status.ContainerStatuses)+len(status.InitContainerStatuses) == 0
}
