package explain

import (
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// workloadRef names a controller by its namespace and Kind/name.
type workloadRef struct{ namespace, name string }

// workload is a controller in the state.
type workload struct {
	// node is the nodeName in its template, and owner its own controller. Both may be empty.
	node, owner string
	// idle says that it wants no pods now.
	idle bool
}

// workload returns a controller, given as Kind/name, if it is in the state.
func (h *history) workload(namespace, name string) (workload, bool) {
	if h.workloads == nil {
		h.indexWorkloads()
	}
	w, ok := h.workloads[workloadRef{namespace, name}]
	return w, ok
}

// hasWorkload is workload for a namespace that may be empty, for any.
func (h *history) hasWorkload(namespace, name string) bool {
	_, found := h.workload(namespace, name)
	for ref := range h.workloads {
		found = found || namespace == "" && ref.name == name
	}
	return found
}

func (h *history) indexWorkloads() {
	h.workloads = map[workloadRef]workload{}
	add := func(kind string, o metav1.Object, template *v1.PodTemplateSpec, idle bool) {
		h.workloads[workloadRef{o.GetNamespace(), kind + "/" + o.GetName()}] = workload{template.Spec.NodeName, controllerOf(o), idle}
	}
	set := h.inv.Objects
	for _, o := range set.Deployments {
		add("Deployment", o, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1) == 0)
	}
	for _, o := range set.ReplicaSets {
		add("ReplicaSet", o, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1) == 0)
	}
	for _, o := range set.StatefulSets {
		add("StatefulSet", o, &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1) == 0)
	}
	for _, o := range set.DaemonSets {
		add("DaemonSet", o, &o.Spec.Template, false)
	}
	for _, o := range set.Jobs {
		add("Job", o, &o.Spec.Template, ptr.Deref(o.Spec.Suspend, false))
	}
	for _, o := range set.CronJobs {
		add("CronJob", o, &o.Spec.JobTemplate.Spec.Template, false)
	}
}

// controllerOf names an object's controller as Kind/name, or returns "". A custom
// kind that is named like a built-in one, as Volcano's Job is, keeps its group.
func controllerOf(o metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(o)
	if owner == nil || owner.Kind == "Node" {
		return ""
	}
	if group, _, _ := strings.Cut(owner.APIVersion, "/"); strings.Contains(group, ".") && habits[owner.Kind] != "" {
		return owner.Kind + "." + group + "/" + owner.Name
	}
	return owner.Kind + "/" + owner.Name
}

func kindOf(controller string) string {
	kind, _, _ := strings.Cut(controller, "/")
	return kind
}

// ownerOf returns the workload behind a pod's controller, which may be that
// controller. pod may be nil. Where a Job is not in the state, its name has to do.
func (h *history) ownerOf(namespace, controller string, pod *v1.Pod) (owner string, guessed bool) {
	w, known := h.workload(namespace, controller)
	if kind := kindOf(w.owner); kind == "Deployment" || kind == "CronJob" {
		return w.owner, false
	} else if known && w.owner != "" {
		return controller, false
	}
	if name, ok := strings.CutPrefix(controller, "ReplicaSet/"); ok && pod != nil {
		if name, ok = strings.CutSuffix(name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
			return "Deployment/" + name, false
		}
	}
	if match := scheduledJob.FindStringSubmatch(controller); !known && match != nil {
		return "CronJob/" + match[1], true
	}
	return controller, false
}

// findOwner goes by a sibling for a pod that has been deleted, as most in a loop are.
func (h *history) findOwner(in *incident) {
	pod := in.object
	if pod == nil && in.controller == "" {
		// Another cluster has the same names, but hardly the same hash of a template.
		if sibling := h.sibling(in.pod); sibling != nil && (!in.foreign || kindOf(controllerOf(sibling)) == "ReplicaSet") {
			pod = sibling
		}
	}
	if pod != nil {
		in.controller = controllerOf(pod)
	}
	in.owner, in.guessedOwner = h.ownerOf(in.pod.namespace, in.controller, pod)
	in.guessedOwner = in.guessedOwner || in.owner != "" && pod != in.object
}

// podsOf returns the pods of a controller or of the workload behind it.
func (h *history) podsOf(namespace, owner string) []*v1.Pod {
	if h.owned == nil {
		h.owned = map[workloadRef][]*v1.Pod{}
		for _, pod := range h.inv.Objects.Pods {
			controller := controllerOf(pod)
			top, _ := h.ownerOf(pod.Namespace, controller, pod)
			for _, name := range slices.Compact([]string{controller, top}) {
				if ref := (workloadRef{pod.Namespace, name}); name != "" {
					h.owned[ref] = append(h.owned[ref], pod)
				}
			}
		}
	}
	return h.owned[workloadRef{namespace, owner}]
}

// runStamp is what a CronJob adds to a Job's name: the minutes since 1970. It
// starts at 25 million, in 2017, so that a date such as 20260101 is none.
const runStamp = `-(?:2[5-9]|[3-9]\d)\d{6}`

var scheduledJob = regexp.MustCompile(`^Job/(.+)` + runStamp + `$`)
