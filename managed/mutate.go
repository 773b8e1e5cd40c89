package managed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	pluginName      = "autoscaling.openshift.io/ManagementCPUsOverride"
	supportedEffect = "PreferredDuringScheduling"
)

// Cluster is what the status of OpenShift's Infrastructure object means for a pod.
type Cluster int

const (
	// Unpartitioned is a cluster whose cpuPartitioning is not AllNodes, or
	// whose control plane and infrastructure topologies are both unset.
	Unpartitioned Cluster = iota
	// Partitioned is a cluster with cpuPartitioning: AllNodes and a topology.
	Partitioned
	// EmptyStatus is a cluster whose Infrastructure has no status yet. It
	// refuses every pod that opts in.
	EmptyStatus
)

// MutatePod returns a copy of pod as OpenShift's API server changes it on
// creation. The pod must already be defaulted. An error is the API server's
// refusal, a *[apierrors.StatusError].
//
// namespace is the pod's, or nil if there is none. It is read only for a pod
// that opts in on a [Partitioned] cluster.
//
// A pod that [IsRewritten] is left alone, whereas the real API server would
// strip the annotations that it can no longer rebuild.
func MutatePod(pod *v1.Pod, namespace *v1.Namespace, cluster Cluster) (*v1.Pod, error) {
	if isMirror(pod) || IsRewritten(pod) {
		return pod.DeepCopy(), nil
	}
	workloadType, err := soleTarget(pod)
	switch {
	case err != nil:
		return nil, invalid(pod, annotationError(pod, err.Error()))
	case workloadType == "" || cluster == Unpartitioned:
		return optedOut(pod), nil
	case cluster == EmptyStatus:
		return nil, forbidden(pod, "infrastructure resource has empty status")
	case namespace == nil:
		return nil, apierrors.NewNotFound(v1.Resource("namespaces"), pod.Namespace)
	}
	switch listed, annotated := allows(namespace, workloadType); {
	case !annotated:
		return skipped(pod, fmt.Sprintf(
			"skipping pod CPUs requests modifications because the %s namespace is not annotated with %s to allow workload partitioning",
			namespace.Name, allowedAnnotation)), nil
	case !listed:
		return nil, forbidden(pod, fmt.Sprintf("the pod namespace %q does not allow the workload type %s", namespace.Name, workloadType))
	}
	switch effect, err := parseEffect(pod.Annotations[targetPrefix+workloadType]); {
	case err != nil:
		return nil, invalid(pod, annotationError(pod, "failed to get workload annotation effect: "+err.Error()))
	case effect != supportedEffect:
		return nil, invalid(pod, annotationError(pod, fmt.Sprintf("only %q effect is supported", supportedEffect)))
	}
	return rewrite(pod, workloadType), nil
}

// rewrite converts an eligible pod, unless its QoS class stands in the way.
func rewrite(pod *v1.Pod, workloadType string) *v1.Pod {
	const skip = "skip pod CPUs requests modifications because "
	class := qosClass(pod)
	if class == v1.PodQOSGuaranteed {
		return skipped(pod, skip+"it has guaranteed QoS class")
	}
	rewritten := optedOut(pod)
	for _, c := range containers(rewritten) {
		if class == v1.PodQOSBestEffort {
			metav1.SetMetaDataAnnotation(&rewritten.ObjectMeta, resourcesPrefix+c.Name, fmt.Sprintf(`{"cpushares": %d}`, minShares))
		} else if has(c.Resources.Requests, v1.ResourceCPU) {
			convert(rewritten, c, workloadType)
		}
	}
	if after := qosClass(rewritten); after != class {
		return skipped(pod, fmt.Sprintf("%sit will change the pod QoS class from %s to %s", skip, class, after))
	}
	metav1.SetMetaDataAnnotation(&rewritten.ObjectMeta, targetPrefix+workloadType, `{"effect":"`+supportedEffect+`"}`)
	return rewritten
}

// soleTarget returns the workload type that pod opts in to, or "" for none.
func soleTarget(pod *v1.Pod) (string, error) {
	switch types := suffixes(pod, targetPrefix); {
	case len(types) == 0:
		return "", nil
	case len(types) > 1:
		return "", errors.New("the pod can not have more than one workload annotations")
	case types[0] == "":
		return "", fmt.Errorf("the workload annotation key should have format %s<workload_type>, when <workload_type> is non empty string", targetPrefix)
	default:
		return types[0], nil
	}
}

func parseEffect(payload string) (string, error) {
	var fields map[string]string
	if err := json.Unmarshal([]byte(payload), &fields); err != nil {
		return "", fmt.Errorf("failed to parse %q annotation value: %w", payload, err)
	}
	effect, ok := fields["effect"]
	switch {
	case len(fields) > 1:
		return "", fmt.Errorf("the workload annotation value %q has more than one key", fields)
	case !ok:
		return "", fmt.Errorf(`the workload annotation value %q does not have "effect" key`, fields)
	}
	return effect, nil
}

func forbidden(pod *v1.Pod, text string) error {
	return apierrors.NewForbidden(v1.Resource("pods"), cmp.Or(pod.Name, pod.GenerateName, "Unknown"), errors.New(pluginName+" "+text))
}

func invalid(pod *v1.Pod, errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, pod.Name, errs)
}

func annotationError(pod *v1.Pod, detail string) *field.Error {
	return field.Invalid(field.NewPath("metadata", "Annotations"), pod.Annotations, detail)
}
