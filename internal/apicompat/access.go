// Package apicompat lets the library compile against k8s.io/api v0.34 to v0.38. It
// reaches the fields that some of those lack, and tells when a pod has set one.
package apicompat

import (
	"encoding/json"
	"reflect"
	"unsafe"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Constants that the oldest API lacks.
const (
	TolerationOpLt       v1.TolerationOperator         = "Lt"
	TolerationOpGt       v1.TolerationOperator         = "Gt"
	RestartAllContainers v1.ContainerRestartRuleAction = "RestartAllContainers"
	SeccompProfileOCI    v1.SeccompProfileType         = "OCI"
	ResourcePIDs         v1.ResourceName               = "pids"
	ResourceSwap         v1.ResourceName               = "swap"
)

// Fields that admission reads, where the linked API has them.
var (
	PodAllocated     = find[v1.PodStatus, v1.ResourceList]("AllocatedResources")
	PodActuated      = find[v1.PodStatus, *v1.ResourceRequirements]("Resources")
	DeclaredFeatures = find[v1.NodeStatus, []string]("DeclaredFeatures")
	BindMountOptions = find[v1.VolumeMount, []string]("BindMountOptions")
)

// Member is a field of type T in the struct S, or stands for its absence.
type Member[S, T any] struct {
	offset uintptr
	linked bool
}

func find[S, T any](name string) Member[S, T] {
	field, ok := reflect.TypeFor[S]().FieldByName(name)
	return Member[S, T]{field.Offset, ok && len(field.Index) == 1 && field.Type == reflect.TypeFor[T]()}
}

// IsLinked reports whether the linked API has the field.
func (m Member[S, T]) IsLinked() bool { return m.linked }

// Of returns the field's value, which is zero unless it IsLinked.
func (m Member[S, T]) Of(s *S) (value T) {
	if m.linked {
		value = *m.in(s)
	}
	return value
}

// Set does nothing unless the field IsLinked.
func (m Member[S, T]) Set(s *S, value T) {
	if m.linked {
		*m.in(s) = value
	}
}

// in costs no more than a plain access, which each pod on a node takes. find has checked the type.
func (m Member[S, T]) in(s *S) *T { return (*T)(unsafe.Add(unsafe.Pointer(s), m.offset)) }

// Minor returns the minor release of Kubernetes whose API is linked.
func Minor() int {
	switch {
	case extraResources.index != nil:
		return 38
	case BindMountOptions.linked:
		return 37
	case claimStatuses.index != nil:
		return 36
	case DeclaredFeatures.linked:
		return 35
	}
	return 34
}

// ClaimStatus is what one DRA claim takes of the node's own resources, as 1.37 has it.
type ClaimStatus struct {
	Containers []string
	Mapping    []struct {
		Name     v1.ResourceName
		Quantity *resource.Quantity
	}
	Overhead []struct {
		Name                 v1.ResourceName
		PerPod, PerContainer *resource.Quantity
	}
}

// ReadsClaimStatuses reports whether the linked API has ClaimStatus's fields.
func ReadsClaimStatuses() bool { return Minor() == 37 }

// ClaimStatuses returns none unless ReadsClaimStatuses.
func ClaimStatuses(status *v1.PodStatus) (claims []ClaimStatus) {
	if ReadsClaimStatuses() && claimStatuses.isSet(status) {
		// The API's own type for these has no name in other versions. It always encodes.
		data, _ := json.Marshal(claimStatuses.value(status).Interface())
		_ = json.Unmarshal(data, &claims)
	}
	return claims
}
