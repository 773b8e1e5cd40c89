package prepare

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/managed"
	"github.com/nodefit/nodefit/note"
)

// storedLimitRanges returns defaulted copies by namespace. The API server
// applies a namespace's LimitRanges in any order, and we do so by name, from the
// one numbered first on.
func storedLimitRanges(all []*v1.LimitRange, defaultNamespace string, first int) map[string][]*v1.LimitRange {
	grouped := map[string][]*v1.LimitRange{}
	for _, limitRange := range all {
		namespace := cmp.Or(limitRange.Namespace, defaultNamespace)
		grouped[namespace] = append(grouped[namespace], defaultedLimitRange(limitRange))
	}
	for namespace, list := range grouped {
		named := byName(list)
		grouped[namespace] = nil
		names := sortedKeys(named)
		for _, name := range slices.Concat(names[first%len(names):], names[:first%len(names)]) {
			grouped[namespace] = append(grouped[namespace], named[name])
		}
	}
	return grouped
}

func defaultedLimitRange(limitRange *v1.LimitRange) *v1.LimitRange {
	limitRange = limitRange.DeepCopy()
	for i := range limitRange.Spec.Limits {
		item := &limitRange.Spec.Limits[i]
		if item.Type == v1.LimitTypeContainer {
			fill(&item.Default, item.Max)
			fill(&item.DefaultRequest, item.Default)
			fill(&item.DefaultRequest, item.Min)
		}
		roundUp(item.Min, item.Max, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
	}
	return limitRange
}

// containerDefaults merges a LimitRange's items, of which the last wins.
func containerDefaults(limitRange *v1.LimitRange) (defaults v1.ResourceRequirements) {
	for _, item := range slices.Backward(limitRange.Spec.Limits) {
		if item.Type == v1.LimitTypeContainer {
			fill(&defaults.Requests, item.DefaultRequest)
			fill(&defaults.Limits, item.Default)
		}
	}
	return defaults
}

// applyLimitRanges gives containers the requests and limits that they lack.
func (r request) applyLimitRanges() error {
	limitRanges := r.limitRanges[r.pod.Namespace]
	r.noteRivalDefaults(limitRanges)
	for _, limitRange := range limitRanges {
		defaults := containerDefaults(limitRange)
		if managed.IsRewritten(r.pod) {
			// Its cpu was defaulted once, and then exchanged for cores.
			delete(defaults.Requests, v1.ResourceCPU)
			delete(defaults.Limits, v1.ResourceCPU)
		}
		var notes []string
		for _, c := range containers(r.pod) {
			notes = append(notes, r.fillFromLimitRange(c, limitRange.Name, "request", &c.Resources.Requests, defaults.Requests)...)
			notes = append(notes, r.fillFromLimitRange(c, limitRange.Name, "limit", &c.Resources.Limits, defaults.Limits)...)
		}
		if len(notes) > 0 {
			metav1.SetMetaDataAnnotation(&r.pod.ObjectMeta, limitRangerAnnotation, "LimitRanger plugin set: "+strings.Join(notes, "; "))
		}
	}
	return nil
}

// fillFromLimitRange returns the plugin's note on what it set, if anything.
func (r request) fillFromLimitRange(c container, source, kind string, list *v1.ResourceList, defaults v1.ResourceList) []string {
	if *list == nil {
		// Upstream leaves an empty map, which a later plugin takes for a resize.
		*list = v1.ResourceList{}
	}
	var names []string
	for _, name := range fill(list, defaults) {
		r.changed(stepLimitRanger, "%s: %ss.%s %s came from LimitRange %s", c, kind, name, amount(defaults, name), source)
		names = append(names, string(name))
	}
	if len(names) == 0 {
		return nil
	}
	return []string{strings.Join(names, ", ") + " " + kind + " for " + c.String()}
}

// MostLimitRanges returns the largest number of LimitRanges in a namespace.
func (s *APIServer) MostLimitRanges() (most int) {
	for _, list := range s.limitRanges {
		most = max(most, len(list))
	}
	return most
}

// noteRivalDefaults notes LimitRanges that would give this pod different amounts.
func (r request) noteRivalDefaults(limitRanges []*v1.LimitRange) {
	if len(limitRanges) < 2 {
		return
	}
	for _, kind := range []string{"requests", "limits"} {
		part := func(resources v1.ResourceRequirements) v1.ResourceList {
			if kind == "limits" {
				return resources.Limits
			}
			return resources.Requests
		}
		winners := map[v1.ResourceName]*v1.LimitRange{}
		for _, limitRange := range limitRanges {
			amounts := part(containerDefaults(limitRange))
			for _, name := range sortedKeys(amounts) {
				open := slices.ContainsFunc(containers(r.pod), func(c container) bool { return !has(part(c.Resources), name) })
				if winner, taken := winners[name]; !taken {
					winners[name] = limitRange
				} else if open && !amounts[name].Equal(part(containerDefaults(winner))[name]) {
					r.notes.Add(note.Newf(note.LimitRangeOrder, "LimitRange %s supplies %s.%s before %s does; the API server may take either", winner.Name, kind, name, limitRange.Name))
				}
			}
		}
	}
}

// leavesOpen reports whether some container has no request for the resource.
func leavesOpen(pod *v1.Pod, name v1.ResourceName) bool {
	return slices.ContainsFunc(containers(pod), func(c container) bool { return !has(c.Resources.Requests, name) })
}
