package report

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// Holder is a pod's share of a resource.
type Holder struct {
	Pod    string `json:"pod"`
	Amount int64  `json:"amount"`
	// Notes say why the share may not be what the pod's app containers ask.
	Notes []string `json:"notes,omitempty"`
}

func holdersOf(name v1.ResourceName, holders []nodestate.Holder) []Holder {
	list := make([]Holder, len(holders))
	for i, holder := range holders {
		list[i] = Holder{footprint.Name(holder.Pod), holder.Amount, notesOn(holder, name)}
	}
	return list
}

func notesOn(holder nodestate.Holder, name v1.ResourceName) (notes []string) {
	pod := holder.Pod
	if footprint.IsStatic(pod) {
		notes = append(notes, "static")
	}
	if pod.DeletionTimestamp != nil {
		notes = append(notes, "terminating")
	}
	if name == v1.ResourcePods {
		return notes
	}
	if pending := footprint.PendingResize(pod); pending != nil {
		notes = append(notes, "resize "+pending.Reason)
	}
	notes = append(notes, composition(pod, name)...)
	switch overhead := footprint.Amount(name, pod.Spec.Overhead[name]); {
	case holder.OverheadTwice:
		notes = append(notes, words.Amount(name, overhead)+" overhead, counted twice: a kubelet bug")
	case overhead > 0:
		notes = append(notes, words.Amount(name, overhead)+" overhead")
	}
	return notes
}

// composition names the parts of a pod, other than app containers, that set its share.
func composition(pod *v1.Pod, name v1.ResourceName) (notes []string) {
	if pod.Spec.Resources != nil {
		if _, ok := pod.Spec.Resources.Requests[name]; ok {
			return []string{"pod-level request"}
		}
	}
	var steady, peak int64
	var peakContainer string
	for c, transient := range footprint.Containers(&pod.Spec) {
		amount := footprint.Amount(name, c.Resources.Requests[name])
		if total := footprint.Sum(steady, amount); !transient {
			steady = total
		} else if total > peak {
			peak, peakContainer = total, c.Name
		}
		if amount > 0 && footprint.IsSidecar(c) {
			notes = append(notes, fmt.Sprintf("%s in sidecar %s", words.Amount(name, amount), c.Name))
		}
	}
	if peak > steady {
		return []string{"set by init container " + peakContainer}
	}
	return notes
}

// holders lists the largest shares, and sums up the rest.
func (t *Text) holders(holders []Holder, name v1.ResourceName) {
	if name == v1.ResourcePods {
		return
	}
	shown := len(holders)
	if shown > listedNames+1 {
		shown = listedNames
	}
	list := sharesOf(holders[:shown], name)
	var rest int64
	for _, holder := range holders[shown:] {
		rest = footprint.Sum(rest, holder.Amount)
	}
	if rest > 0 {
		list = append(list, share{words.Amount(name, rest), words.Count(len(holders)-shown, "more pod")})
	}
	t.shares(list)
}

func sharesOf(holders []Holder, name v1.ResourceName) (list []share) {
	for _, holder := range holders {
		text := holder.Pod
		if len(holder.Notes) > 0 {
			text += " (" + strings.Join(holder.Notes, ", ") + ")"
		}
		list = append(list, share{words.Amount(name, holder.Amount), text})
	}
	return list
}
