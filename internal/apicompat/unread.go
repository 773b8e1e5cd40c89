package apicompat

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Field names a field of a pod that bears on admission, and that some API versions lack.
type Field string

// The fields that a pod can have set without nodefit reading their values.
const (
	FieldBindMountOptions    Field = "bindMountOptions"
	FieldCgroupOptions       Field = "cgroupOptions"
	FieldHostCgroupNamespace Field = "hostCgroupNamespace"
	FieldPodNetwork          Field = "podNetwork"
	FieldClaimStatuses       Field = "nodeAllocatableResourceClaimStatuses"
	FieldExtraResources      Field = "extraNodeAllocatableResources"
)

// DroppedAnnotation lists the Fields that an object had before it was decoded into
// types that lack them. An empty list says that it had none.
const DroppedAnnotation = "nodefit/dropped-fields"

// members has, by Go type and JSON name, the Field that each sets. Those with
// none are judged by their absence alone, and need no record.
var members = map[[2]string]Field{
	{"VolumeMount", "bindMountOptions"}:                   FieldBindMountOptions,
	{"SecurityContext", "cgroupOptions"}:                  FieldCgroupOptions,
	{"Container", "hostCgroupNamespace"}:                  FieldHostCgroupNamespace,
	{"PodSpec", "podNetwork"}:                             FieldPodNetwork,
	{"PodStatus", "nodeAllocatableResourceClaimStatuses"}: FieldClaimStatuses,
	{"PodStatus", "extraNodeAllocatableResources"}:        FieldExtraResources,
	{"PodStatus", "allocatedResources"}:                   "",
	{"PodStatus", "resources"}:                            "",
	{"NodeStatus", "declaredFeatures"}:                    "",
	{"SeccompProfile", "oci"}:                             "",
	{"NodeAllocatableResourceClaimStatus", "resources"}:   "",
	{"NodeAllocatableResourceClaimStatus", "mapping"}:     "",
	{"NodeAllocatableResourceClaimStatus", "overhead"}:    "",
}

// Lacking returns, by JSON name, the members that other API versions give a struct.
func Lacking(structure reflect.Type) map[string]Field {
	var lacking map[string]Field
	for member, field := range members {
		if member[0] == structure.Name() && indexOf(structure, member[1]) == nil {
			if lacking == nil {
				lacking = map[string]Field{}
			}
			lacking[member[1]] = field
		}
	}
	return lacking
}

// Record notes in an object that a decoder has dropped these fields of it, and no others.
func Record(object metav1.Object, dropped []Field) {
	var names []string
	for _, field := range slices.Concat(dropped, Dropped(object)) {
		if field != "" {
			names = append(names, string(field))
		}
	}
	if pod, isPod := object.(*v1.Pod); names == nil && (!isPod || !mayHaveLostClaimAmounts(pod)) {
		return
	}
	slices.Sort(names)
	annotations := map[string]string{} // objects may share theirs
	maps.Copy(annotations, object.GetAnnotations())
	annotations[DroppedAnnotation] = strings.Join(slices.Compact(names), ",")
	object.SetAnnotations(annotations)
}

// Dropped returns what Record has noted.
func Dropped(object metav1.Object) (fields []Field) {
	for name := range strings.FieldsFuncSeq(object.GetAnnotations()[DroppedAnnotation], func(r rune) bool { return r == ',' }) {
		fields = append(fields, Field(name))
	}
	return fields
}

// opaque is a field of S whose type has no name in some API versions.
type opaque[S any] struct{ index []int }

var (
	cgroupOptions       = locate[v1.SecurityContext](FieldCgroupOptions)
	hostCgroupNamespace = locate[v1.Container](FieldHostCgroupNamespace)
	podNetwork          = locate[v1.PodSpec](FieldPodNetwork)
	claimStatuses       = locate[v1.PodStatus](FieldClaimStatuses)
	extraResources      = locate[v1.PodStatus](FieldExtraResources)
)

func locate[S any](f Field) opaque[S] { return opaque[S]{indexOf(reflect.TypeFor[S](), string(f))} }

func indexOf(structure reflect.Type, jsonName string) []int {
	for field := range structure.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == jsonName {
			return field.Index
		}
	}
	return nil
}

func (o opaque[S]) value(s *S) reflect.Value { return reflect.ValueOf(s).Elem().FieldByIndex(o.index) }

func (o opaque[S]) isSet(s *S) bool {
	if o.index == nil || s == nil {
		return false
	}
	value := o.value(s)
	return !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0)
}

// IsUnreadIn reports whether the pod sets the field, and nodefit cannot read its value.
func (f Field) IsUnreadIn(pod *v1.Pod) bool {
	if slices.Contains(Dropped(pod), f) {
		return true
	}
	switch f {
	case FieldCgroupOptions:
		return anyContainer(pod, func(c *v1.Container) bool { return cgroupOptions.isSet(c.SecurityContext) }) ||
			slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c v1.EphemeralContainer) bool { return cgroupOptions.isSet(c.SecurityContext) })
	case FieldHostCgroupNamespace:
		return anyContainer(pod, hostCgroupNamespace.isSet)
	case FieldPodNetwork:
		return podNetwork.isSet(&pod.Spec)
	case FieldClaimStatuses:
		return claimStatuses.isSet(&pod.Status) || claimStatuses.index == nil && mayHaveLostClaimAmounts(pod)
	case FieldExtraResources:
		return extraResources.isSet(&pod.Status) || extraResources.index == nil && mayHaveLostClaimAmounts(pod)
	}
	return false
}

// mayHaveLostClaimAmounts suspects a scheduled pod with claims that another program's client has decoded.
func mayHaveLostClaimAmounts(pod *v1.Pod) bool {
	if len(pod.Spec.ResourceClaims) == 0 && pod.Status.ExtendedResourceClaimStatus == nil || len(pod.Status.Conditions) == 0 {
		return false
	}
	_, recorded := pod.Annotations[DroppedAnnotation]
	return !recorded
}

func anyContainer(pod *v1.Pod, is func(*v1.Container) bool) bool {
	for _, containers := range [...][]v1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if is(&containers[i]) {
				return true
			}
		}
	}
	return false
}
