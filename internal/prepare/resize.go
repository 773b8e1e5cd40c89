package prepare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/features"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
)

// resizing is a request to a running pod's resize subresource.
type resizing struct {
	request
	old  *v1.Pod
	node *v1.Node
}

// Resize returns the running pod, with its status, as the API server would
// store it after a resize to the manifest's resources. node is where it runs.
//
// Each container in the manifest gives its namesake all of its requests and
// limits. Containers and pod-level resources that the manifest leaves out stay
// as they are, and its other fields are ignored.
func (s *APIServer) Resize(running, manifest *v1.Pod, node *v1.Node) Outcome {
	current := newDraft(running, s.options.Profile)
	current.readBack()
	r := resizing{request{s, newDraft(current.pod, s.options.Profile)}, current.pod, node}
	r.pod.Namespace = cmp.Or(r.pod.Namespace, s.options.Namespace)
	r.takeResources(manifest.DeepCopy())
	r.applyDefaults()
	return r.run(
		r.applyLimitRanges,
		r.update,
		r.enforceLimitRanges,
		r.enforceDeclaredFeatures,
		r.enforceNodeSize,
	)
}

func (r resizing) takeResources(manifest *v1.Pod) {
	spec := &r.pod.Spec
	spec.Containers = resized(spec.Containers, manifest.Spec.Containers)
	spec.InitContainers = resized(spec.InitContainers, manifest.Spec.InitContainers)
	spec.Resources = cmp.Or(manifest.Spec.Resources, spec.Resources)
}

// resized appends a container that has no namesake, for validation to refuse.
func resized(running, wanted []v1.Container) []v1.Container {
	for _, c := range wanted {
		i := slices.IndexFunc(running, func(other v1.Container) bool { return other.Name == c.Name })
		if i < 0 {
			running = append(running, c)
			continue
		}
		running[i].Resources.Requests, running[i].Resources.Limits = c.Resources.Requests, c.Resources.Limits
		if c.ResizePolicy != nil {
			running[i].ResizePolicy = c.ResizePolicy
		}
	}
	return running
}

// update does the registry's part.
func (r resizing) update() error {
	if sameContainerCounts(r.pod, r.old) {
		// The subresource takes no metadata, not even LimitRanger's note.
		r.pod.Annotations = r.old.Annotations
		if !equality.Semantic.DeepEqual(r.pod.Spec.Resources, r.old.Spec.Resources) &&
			r.drops(release.InPlacePodLevelResourcesVerticalScaling, "the change to spec.resources") {
			r.pod.Spec.Resources = r.old.Spec.Resources.DeepCopy()
		}
	}
	if r.profile.Enabled(release.PodLevelResourcesFixDefaulting) {
		r.defaultPodLevelResources()
	}
	if r.pod.Spec.Resources != nil && r.old.Spec.Resources == nil && r.drops(release.PodLevelResources, "spec.resources") {
		r.pod.Spec.Resources = nil
	}
	return r.invalid(validateResize(r.pod, r.old, rulesOf(r.profile)))
}

func sameContainerCounts(a, b *v1.Pod) bool {
	return len(a.Spec.Containers) == len(b.Spec.Containers) && len(a.Spec.InitContainers) == len(b.Spec.InitContainers)
}

// concernsNode is false for a request that the plugins below do not look at.
func (r resizing) concernsNode() bool {
	return r.pod.Spec.NodeName != "" && !equality.Semantic.DeepEqual(r.pod.Spec, r.old.Spec)
}

// enforceDeclaredFeatures is the NodeDeclaredFeatureValidator plugin.
func (r resizing) enforceDeclaredFeatures() error {
	if !r.profile.Enabled(release.NodeDeclaredFeatures) || !r.concernsNode() {
		return nil
	}
	missing := features.Missing(features.NeededToUpdate(r.old, r.pod, r.profile), r.node)
	switch {
	case len(missing) == 0:
	case apicompat.DeclaredFeatures.IsLinked():
		return r.forbidden("pod update requires features %s which are not available on node %q", strings.Join(missing, ", "), r.node.Name)
	default:
		r.notes.Add(note.Newf(note.UnreadField, "the resize needs %s, and this program's k8s.io/api lacks the Node's status.declaredFeatures", words.List(missing)))
	}
	return nil
}

// enforceNodeSize is the PodResizeValidator plugin.
func (r resizing) enforceNodeSize() error {
	if !r.profile.Does(release.APIServerValidatesResize) || !r.concernsNode() {
		return nil
	}
	if os, labelled := r.node.Labels[v1.LabelOSStable]; labelled && os != string(v1.Linux) {
		return r.forbidden("pod resize is only supported on linux nodes, node %q is %q", r.node.Name, os)
	}
	requests := resourcehelper.PodRequests(r.pod, resourcehelper.PodResourcesOptions{})
	allocatable := r.node.Status.Allocatable
	var short []string
	if want, have := requests.Cpu(), allocatable.Cpu(); want.Cmp(*have) > 0 {
		short = append(short, fmt.Sprintf("cpu, requested: %d, allocatable: %d", want.MilliValue(), have.MilliValue()))
	}
	if want, have := requests.Memory(), allocatable.Memory(); want.Cmp(*have) > 0 {
		short = append(short, fmt.Sprintf("memory, requested: %d, allocatable: %d", want.Value(), have.Value()))
	}
	if len(short) > 0 {
		return r.forbidden("node didn't have enough allocatable resources: %s", strings.Join(short, "; "))
	}
	return nil
}
