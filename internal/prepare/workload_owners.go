package prepare

import (
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// What controllers append to their own name in naming what they create.
var (
	ordinalSuffix      = regexp.MustCompile(`^-[0-9]+$`)
	templateHashSuffix = regexp.MustCompile(`^-[0-9a-z]+$`)
	// A CronJob's suffix is the scheduled time in minutes since 1970.
	scheduleSuffix = regexp.MustCompile(`^-[0-9]{8,}$`)
)

func (w *Workload) owns(pod *v1.Pod, index *PodIndex) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil:
		return w.adopts(pod)
	case w.Kind == kindDeployment && isKind(owner, kindReplicaSet), w.Kind == kindCronJob && isKind(owner, kindJob):
		if above, known := index.above(pod, owner); known {
			return above != nil && w.is(above)
		}
		return w.wouldName(owner.Name, pod)
	default:
		return w.is(owner)
	}
}

func (w *Workload) is(owner *metav1.OwnerReference) bool {
	return isKind(owner, w.Kind) && owner.Name == w.Name
}

// isKind tells Kubernetes' own kinds from custom resources of the same name.
func isKind(owner *metav1.OwnerReference, kind Kind) bool {
	group, _, _ := strings.Cut(owner.APIVersion, "/")
	return Kind(owner.Kind) == kind && (group == appsv1.GroupName || group == batchv1.GroupName)
}

// mayAdopt reports whether the controller takes over pods that have none. A
// Deployment does not, since its ReplicaSets also select a template hash.
func (w *Workload) mayAdopt() bool {
	return w.Kind == kindReplicaSet || w.Kind == kindDaemonSet || w.Kind == kindStatefulSet
}

func (w *Workload) adopts(pod *v1.Pod) bool {
	return w.mayAdopt() && w.selects(pod) && (w.Kind != kindStatefulSet || w.prefixes(pod.Name, ordinalSuffix))
}

// wouldName recognises the workload's ReplicaSet or Job by its name, for a
// state that holds the pods alone.
func (w *Workload) wouldName(intermediary string, pod *v1.Pod) bool {
	if w.Kind == kindCronJob {
		return w.prefixes(intermediary, scheduleSuffix)
	}
	if hash, labelled := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; labelled {
		return intermediary == w.Name+"-"+hash
	}
	return w.prefixes(intermediary, templateHashSuffix) && w.selects(pod)
}

func (w *Workload) prefixes(name string, suffix *regexp.Regexp) bool {
	rest, ok := strings.CutPrefix(name, w.Name)
	return ok && suffix.MatchString(rest)
}

func (w *Workload) selects(pod *v1.Pod) bool { return w.selector.Matches(labels.Set(pod.Labels)) }
