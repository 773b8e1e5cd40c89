package prepare

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/footprint"
)

// outageSeconds is the default of the API server's two --default-*-toleration-seconds flags.
const outageSeconds int64 = 300

// tolerateNodeOutages is the DefaultTolerationSeconds plugin.
func (r request) tolerateNodeOutages() error {
	tolerations := slices.Clone(r.pod.Spec.Tolerations)
	for _, key := range []string{v1.TaintNodeNotReady, v1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(tolerations, func(t v1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == v1.TaintEffectNoExecute || t.Effect == "")
		}) {
			toleration := tolerate(key, v1.TaintEffectNoExecute)
			toleration.TolerationSeconds = ptr.To(outageSeconds)
			tolerations = append(tolerations, toleration)
		}
	}
	r.setTolerations(stepDefaultTolerationSeconds, tolerations, func(v1.Toleration) string { return "the API server's defaults" })
	return nil
}

// tolerateExtendedResources is the ExtendedResourceToleration plugin.
func (r request) tolerateExtendedResources() error {
	if !r.options.Plugins.extendedResourceToleration {
		return nil
	}
	requested := sets.New[v1.ResourceName]()
	for _, c := range containers(r.pod) {
		requested.Insert(sortedKeys(only(c.Resources.Requests, footprint.IsExtended))...)
	}
	tolerations := r.pod.Spec.Tolerations
	for _, name := range sets.List(requested) {
		tolerations = withToleration(tolerations, tolerate(string(name), v1.TaintEffectNoSchedule))
	}
	r.setTolerations(stepExtendedResourceToleration, tolerations, func(v1.Toleration) string { return "the request for that resource" })
	return nil
}

// setTolerations records where each new toleration came from. A stored pod
// keeps its own: the plugins would undo each other's work in a second round.
func (d *draft) setTolerations(step Step, tolerations []v1.Toleration, source func(v1.Toleration) string) {
	if d.stored {
		return
	}
	for _, t := range tolerations {
		if !containsToleration(d.pod.Spec.Tolerations, t) {
			d.changed(step, "toleration of %s came from %s", describeToleration(t), source(t))
		}
	}
	for _, t := range d.pod.Spec.Tolerations {
		if !containsToleration(tolerations, t) {
			d.changed(step, "toleration of %s was dropped, because another covers it", describeToleration(t))
		}
	}
	d.pod.Spec.Tolerations = tolerations
}

// describeToleration writes the taints that t matches as kubectl writes a taint.
func describeToleration(t v1.Toleration) string {
	text := t.Key
	switch {
	case t.Key == "":
		text = "*"
	case t.Operator == apicompat.TolerationOpLt:
		text += "<" + t.Value
	case t.Operator == apicompat.TolerationOpGt:
		text += ">" + t.Value
	case t.Value != "":
		text += "=" + t.Value
	}
	if t.Effect != "" {
		text += ":" + string(t.Effect)
	}
	return text
}

func tolerate(key string, effect v1.TaintEffect) v1.Toleration {
	return v1.Toleration{Key: key, Operator: v1.TolerationOpExists, Effect: effect}
}

func sameToleration(a, b v1.Toleration) bool {
	return a.MatchToleration(&b) && ptr.Equal(a.TolerationSeconds, b.TolerationSeconds)
}

func containsToleration(list []v1.Toleration, t v1.Toleration) bool {
	return slices.ContainsFunc(list, func(other v1.Toleration) bool { return sameToleration(t, other) })
}

// withToleration returns a copy of list in which t replaces the tolerations
// that differ from it in their seconds at most, or else comes last.
func withToleration(list []v1.Toleration, t v1.Toleration) []v1.Toleration {
	list = slices.Clone(list)
	replaced := false
	for i := range list {
		if t.MatchToleration(&list[i]) {
			list[i], replaced = t, true
		}
	}
	if !replaced {
		list = append(list, t)
	}
	return list
}

// mergeTolerations joins two lists, leaving out each toleration that another covers.
func mergeTolerations(own, extra []v1.Toleration) []v1.Toleration {
	all := slices.Concat(own, extra)
	var kept []v1.Toleration
	for i, t := range all {
		coveredLater := slices.ContainsFunc(all[i+1:], func(later v1.Toleration) bool {
			return !sameToleration(later, t) && covers(later, t)
		})
		if !coveredLater && !anyCovers(kept, t) {
			kept = append(kept, *t.DeepCopy())
		}
	}
	return kept
}

func anyCovers(list []v1.Toleration, t v1.Toleration) bool {
	return slices.ContainsFunc(list, func(wide v1.Toleration) bool { return covers(wide, t) })
}

// covers reports whether wide tolerates all that narrow does, for as long. As
// upstream, it takes an empty operator for Equal only in wide.
func covers(wide, narrow v1.Toleration) bool {
	exists := wide.Operator == v1.TolerationOpExists
	equal := wide.Operator == v1.TolerationOpEqual || wide.Operator == ""
	expires := wide.Effect == v1.TaintEffectNoExecute && wide.TolerationSeconds != nil

	key := wide.Key == narrow.Key || wide.Key == "" && exists
	value := exists || equal && narrow.Operator == v1.TolerationOpEqual && wide.Value == narrow.Value
	effect := wide.Effect == narrow.Effect || wide.Effect == ""
	duration := !expires || narrow.TolerationSeconds != nil && *narrow.TolerationSeconds <= *wide.TolerationSeconds
	return key && value && effect && duration || sameToleration(wide, narrow)
}
