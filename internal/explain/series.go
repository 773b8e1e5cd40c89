package explain

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// seriesKey is the same for the pods that one controller sent to one node, to be
// refused alike.
type seriesKey struct {
	source, node, reason string
	// demands is empty for a pod of which only the name is left.
	demands string
	kind    Kind
	fate    Fate
	ran     bool
}

// seriesOf puts the pods of a loop together, the best documented first. Judged
// one by one, they would differ by which of their Events and records are left.
func (h *history) seriesOf(incidents []*incident) (series [][]*incident) {
	ranks := make(map[*incident]int, len(incidents))
	for _, in := range incidents {
		ranks[in] = h.documentation(in)
	}
	slices.SortStableFunc(incidents, func(a, b *incident) int { return cmp.Or(ranks[b]-ranks[a], b.at.Compare(a.at)) })
	index := map[seriesKey]int{}
	for _, in := range incidents {
		key := seriesKey{in.source(), in.node, in.refusal.Reason, "", in.refusal.Kind, in.fate(), in.ran != ""}
		anyDemands := key
		if in.object != nil {
			key.demands = demands(in.object)
		}
		i, ok := index[key]
		if !ok {
			i, index[key], series = len(series), len(series), append(series, nil)
		}
		if _, ok := index[anyDemands]; !ok {
			index[anyDemands] = i
		}
		series[i] = append(series[i], in)
	}
	return series
}

// documentation ranks incidents by how much is known of them.
func (h *history) documentation(in *incident) (rank int) {
	for _, has := range []bool{in.record != nil, in.object != nil, in.refusal.Message != "", h.latestEvent(in, eventScheduled) != nil, h.latestEvent(in, in.refusal.Reason) != nil} {
		if rank *= 2; has {
			rank++
		}
	}
	return rank
}

// source is the same for pods that replace each other.
func (in *incident) source() string {
	switch {
	case in.pod.name == "":
		return in.refusal.Message
	case in.resize || kindOf(in.controller) == "StatefulSet" || in.controller == "" && in.object != nil:
		return in.pod.String()
	case in.controller == "":
		return in.pod.family()
	}
	return in.pod.namespace + "/" + in.controller
}

// demands is the same for pods that ask the same of a node. A controller's
// template can change, and a webhook can size each pod anew.
func demands(pod *v1.Pod) string {
	spec := v1.PodSpec{NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Resources: pod.Spec.Resources}
	for c := range footprint.Containers(&pod.Spec) {
		spec.Containers = append(spec.Containers, v1.Container{Resources: c.Resources, Ports: c.Ports})
	}
	encoded, _ := spec.Marshal() // cannot fail for these fields
	return string(encoded)
}
