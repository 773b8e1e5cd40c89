package prepare

import (
	"cmp"
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodefit/nodefit/internal/objects"
)

// What controllers append to their own name in naming what they create.
var (
	ordinalSuffix      = regexp.MustCompile(`^-[0-9]+$`)
	templateHashSuffix = regexp.MustCompile(`^-[0-9a-z]+$`)
	// A CronJob's suffix is the scheduled time in minutes since 1970.
	scheduleSuffix = regexp.MustCompile(`^-[0-9]{8,}$`)
)

// OwnPods returns the pods of state that the workload would replace. Owners are
// matched by kind and name, since a manifest has no UID.
func (w *Workload) OwnPods(state *objects.Set) []*v1.Pod {
	var intermediaries map[string]*metav1.OwnerReference
	switch w.Kind {
	case kindDeployment:
		intermediaries = controllers(state.ReplicaSets, w.Namespace)
	case kindCronJob:
		intermediaries = controllers(state.Jobs, w.Namespace)
	}
	var own []*v1.Pod
	for _, pod := range state.Pods {
		if inNamespace(pod, w.Namespace) && w.owns(pod, intermediaries) {
			own = append(own, pod)
		}
	}
	return own
}

func inNamespace(object metav1.Object, namespace string) bool {
	return cmp.Or(object.GetNamespace(), metav1.NamespaceDefault) == namespace
}

// controllers maps each object's name to its controller, or to nil.
func controllers[T metav1.Object](list []T, namespace string) map[string]*metav1.OwnerReference {
	index := map[string]*metav1.OwnerReference{}
	for _, object := range list {
		if inNamespace(object, namespace) {
			index[object.GetName()] = metav1.GetControllerOfNoCopy(object)
		}
	}
	return index
}

func (w *Workload) owns(pod *v1.Pod, intermediaries map[string]*metav1.OwnerReference) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil:
		return w.adopts(pod)
	case w.Kind == kindDeployment && isKind(owner, kindReplicaSet), w.Kind == kindCronJob && isKind(owner, kindJob):
		if above, known := intermediaries[owner.Name]; known {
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

// adopts reports whether the controller would take over a pod that has none.
// A Deployment does not, since its ReplicaSets also select a template hash.
func (w *Workload) adopts(pod *v1.Pod) bool {
	switch w.Kind {
	case kindReplicaSet, kindDaemonSet:
		return w.selects(pod)
	case kindStatefulSet:
		return w.selects(pod) && w.prefixes(pod.Name, ordinalSuffix)
	default:
		return false
	}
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
