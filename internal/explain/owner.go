package explain

import (
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// workloadRef names a controller by its namespace and Kind/name.
type workloadRef struct{ namespace, name string }

// workload is a controller in the state.
type workload struct {
	// node is the nodeName in its template, and owner its own controller. Both may be empty.
	node, owner string
}

// workload returns a controller, given as Kind/name, if it is in the state.
func (h *history) workload(namespace, name string) (workload, bool) {
	if h.workloads == nil {
		h.indexWorkloads()
	}
	w, ok := h.workloads[workloadRef{namespace, name}]
	return w, ok
}

func (h *history) indexWorkloads() {
	h.workloads = map[workloadRef]workload{}
	add := func(kind string, o metav1.Object, template *v1.PodTemplateSpec) {
		h.workloads[workloadRef{o.GetNamespace(), kind + "/" + o.GetName()}] = workload{template.Spec.NodeName, ownerOf(o)}
	}
	set := h.inv.Objects
	for _, o := range set.Deployments {
		add("Deployment", o, &o.Spec.Template)
	}
	for _, o := range set.ReplicaSets {
		add("ReplicaSet", o, &o.Spec.Template)
	}
	for _, o := range set.StatefulSets {
		add("StatefulSet", o, &o.Spec.Template)
	}
	for _, o := range set.DaemonSets {
		add("DaemonSet", o, &o.Spec.Template)
	}
	for _, o := range set.Jobs {
		add("Job", o, &o.Spec.Template)
	}
	for _, o := range set.CronJobs {
		add("CronJob", o, &o.Spec.JobTemplate.Spec.Template)
	}
}

// ownerOf names an object's controller as Kind/name, and a Deployment rather than its ReplicaSet.
func ownerOf(o metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(o)
	if owner == nil || owner.Kind == "Node" {
		return ""
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+o.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		return "Deployment/" + name
	}
	return owner.Kind + "/" + owner.Name
}

// runStamp is what a CronJob adds to a Job's name: the minutes since 1970. It
// starts at 25 million, in 2017, so that a date such as 20260101 is none.
const runStamp = `-(?:2[5-9]|[3-9]\d)\d{6}`

var scheduledJob = regexp.MustCompile(`^Job/(.+)` + runStamp + `$`)

// cronJobOf returns the CronJob behind a pod's owner, or "". It has to guess
// from the name where the Job is not in the state.
func (h *history) cronJobOf(namespace, owner string) (cronJob string, guessed bool) {
	job, known := h.workload(namespace, owner)
	if known && strings.HasPrefix(job.owner, "CronJob/") {
		return job.owner, false
	}
	if match := scheduledJob.FindStringSubmatch(owner); !known && match != nil {
		return "CronJob/" + match[1], true
	}
	return "", false
}
