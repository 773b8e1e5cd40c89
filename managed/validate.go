package managed

import (
	"encoding/json"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidatePod returns the error with which OpenShift's API server, partitioned
// or not, refuses a pod after [MutatePod] and every other mutation.
//
// namespace is the pod's. If it is nil, the workload types that it allows go
// unchecked.
func ValidatePod(pod *v1.Pod, namespace *v1.Namespace) error {
	if isMirror(pod) {
		return nil
	}
	var errs field.ErrorList
	workloadType, err := soleTarget(pod)
	if err != nil {
		errs = append(errs, annotationError(pod, err.Error()))
	}
	annotatedContainers := suffixes(pod, resourcesPrefix)
	for _, name := range annotatedContainers {
		if err := decodeResources(pod.Annotations[resourcesPrefix+name]); err != nil {
			errs = append(errs, annotationError(pod, err.Error()))
		}
	}
	if workloadType == "" {
		if len(annotatedContainers) > 0 {
			errs = append(errs, annotationError(pod, "the pod without workload annotation can not have resource annotation"))
		}
		errs = append(errs, strayCores(pod)...)
	} else if namespace != nil {
		if listed, annotated := allows(namespace, workloadType); annotated && !listed {
			errs = append(errs, annotationError(pod, fmt.Sprintf("the namespace %q does not allow the workload type %s", namespace.Name, workloadType)))
		}
	}
	if len(errs) > 0 {
		return invalid(pod, errs...)
	}
	return nil
}

// resourceAnnotation is what the runtime reads for one container.
type resourceAnnotation struct {
	CPUShares uint64 `json:"cpushares"`
	CPULimit  int64  `json:"cpulimit"`
}

func decodeResources(annotation string) error {
	decoder := json.NewDecoder(strings.NewReader(annotation))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&resourceAnnotation{})
}

// strayCores refuses the cores that a pod requests without opting in.
func strayCores(pod *v1.Pod) field.ErrorList {
	names := sets.New[v1.ResourceName]()
	for _, c := range containers(pod) {
		for name := range c.Resources.Requests {
			if strings.HasSuffix(string(name), coresSuffix) {
				names.Insert(name)
			}
		}
	}
	var errs field.ErrorList
	for _, name := range sets.List(names) {
		errs = append(errs, field.Invalid(field.NewPath("spec", "containers", "resources", "requests"), name,
			fmt.Sprintf("the pod without workload annotations can not have containers with workload resources %q", name)))
	}
	return errs
}
