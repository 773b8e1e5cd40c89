package prepare

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/release"
)

var specPath = field.NewPath("spec")

// container is a container of a pod, with its place there.
type container struct {
	*v1.Container
	init  bool
	index int
}

// containers returns the regular containers, then the init containers.
func containers(pod *v1.Pod) []container {
	all := make([]container, 0, len(pod.Spec.Containers)+len(pod.Spec.InitContainers))
	for i := range pod.Spec.Containers {
		all = append(all, container{Container: &pod.Spec.Containers[i], index: i})
	}
	for i := range pod.Spec.InitContainers {
		all = append(all, container{Container: &pod.Spec.InitContainers[i], index: i, init: true})
	}
	return all
}

// containersInStartOrder returns the init containers, then the regular ones.
func containersInStartOrder(pod *v1.Pod) []container {
	all, regular := containers(pod), len(pod.Spec.Containers)
	return slices.Concat(all[regular:], all[:regular])
}

func (c container) String() string {
	if c.init {
		return "init container " + c.Name
	}
	return "container " + c.Name
}

func (c container) listPath() *field.Path {
	if c.init {
		return specPath.Child("initContainers")
	}
	return specPath.Child("containers")
}

func (c container) path() *field.Path { return c.listPath().Index(c.index) }

func (c container) isSidecar() bool {
	return c.init && c.RestartPolicy != nil && *c.RestartPolicy == v1.ContainerRestartPolicyAlways
}

// runsOnce reports whether c is an ordinary init container.
func (c container) runsOnce() bool { return c.init && !c.isSidecar() }

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func has(list v1.ResourceList, name v1.ResourceName) bool {
	_, ok := list[name]
	return ok
}

func isCPUOrMemory(name v1.ResourceName) bool {
	return name == v1.ResourceCPU || name == v1.ResourceMemory
}

func isWindows(pod *v1.Pod) bool { return pod.Spec.OS != nil && pod.Spec.OS.Name == v1.Windows }

func hasPodLevelAmounts(pod *v1.Pod) bool {
	r := pod.Spec.Resources
	return r != nil && len(r.Requests)+len(r.Limits) > 0
}

// qosOfSpec ignores the class in pod's status, which may be out of date.
func qosOfSpec(pod *v1.Pod, profile release.Profile) v1.PodQOSClass {
	return footprint.QOS(&v1.Pod{Spec: pod.Spec}, profile)
}
