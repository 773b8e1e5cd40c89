package explain

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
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
	// wants is how many pods it wants now, or nil if that is not stated.
	wants *int32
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
	if _, found := h.workload(namespace, name); found || namespace != "" {
		return found
	}
	for ref := range h.workloads {
		if ref.name == name {
			return true
		}
	}
	return false
}

func (h *history) indexWorkloads() {
	h.workloads = map[workloadRef]workload{}
	add := func(kind string, o metav1.Object, template *v1.PodTemplateSpec, wants *int32) {
		h.workloads[workloadRef{o.GetNamespace(), kind + "/" + o.GetName()}] = workload{template.Spec.NodeName, controllerOf(o), wants}
	}
	set := h.inv.Objects
	for _, o := range set.Deployments {
		add("Deployment", o, &o.Spec.Template, o.Spec.Replicas)
	}
	for _, o := range set.ReplicaSets {
		add("ReplicaSet", o, &o.Spec.Template, o.Spec.Replicas)
	}
	for _, o := range set.StatefulSets {
		add("StatefulSet", o, &o.Spec.Template, o.Spec.Replicas)
	}
	for _, o := range set.DaemonSets {
		add("DaemonSet", o, &o.Spec.Template, nil)
	}
	for _, o := range set.Jobs {
		var wants *int32
		if ptr.Deref(o.Spec.Suspend, false) || slices.ContainsFunc(o.Status.Conditions, endsJob) {
			wants = new(int32)
		}
		add("Job", o, &o.Spec.Template, wants)
	}
	for _, o := range set.CronJobs {
		add("CronJob", o, &o.Spec.JobTemplate.Spec.Template, nil)
	}
}

func endsJob(c batchv1.JobCondition) bool {
	return c.Status == v1.ConditionTrue && c.Type != batchv1.JobSuspended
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
func (h *history) findOwner(in *incident, query Query) {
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
	if pod == nil && in.controller == "" {
		// A StatefulSet or DaemonSet deletes its refused pod, and may have no other.
		owners := ownersByName(in.pod.name)
		if i := slices.IndexFunc(owners, func(owner string) bool {
			return owner == query.Owner || !in.foreign && h.hasWorkload(in.pod.namespace, owner)
		}); i >= 0 {
			in.controller, in.owner, in.guessedOwner = owners[i], owners[i], true
			return
		}
	}
	in.owner, in.guessedOwner = h.ownerOf(in.pod.namespace, in.controller, pod)
	in.guessedOwner = in.guessedOwner || in.owner != "" && pod != in.object
}

// ownersByName returns the workloads that would give a pod that name.
func ownersByName(pod string) []string {
	parent := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	name := parent(pod)
	if !generatedSuffix.MatchString(pod) {
		return nil
	}
	owners := []string{"DaemonSet/" + name, "Deployment/" + parent(name), "CronJob/" + parent(name), "Job/" + name, "ReplicaSet/" + name, "ReplicationController/" + name}
	if _, err := strconv.Atoi(pod[len(name)+1:]); err == nil {
		return []string{"StatefulSet/" + name, "Job/" + name}
	}
	return owners
}

// lacking returns how many more pods a workload wants than have got in, if it states a number.
func (h *history) lacking(namespace, name string) (count int, stated bool) {
	w, _ := h.workload(namespace, name)
	if w.wants == nil {
		return 0, false
	}
	count = int(*w.wants)
	for _, pod := range h.podsOf(namespace, name) {
		if gotIn(pod) {
			count--
		}
	}
	return count, true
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
