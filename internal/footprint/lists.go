package footprint

import (
	"iter"
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// standard is in order of how many lists have each. Looking these up costs far
// less than a map iterator, and most lists have nothing else.
var standard = [...]v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage}

// Scalars yields the entries of list that are not standard resources, in any order.
func Scalars(list v1.ResourceList) iter.Seq2[v1.ResourceName, resource.Quantity] {
	return func(yield func(v1.ResourceName, resource.Quantity) bool) {
		if onlyStandard(list) {
			return
		}
		for name, q := range list {
			if !IsStandard(name) && !yield(name, q) {
				return
			}
		}
	}
}

func onlyStandard(list v1.ResourceList) bool {
	unread := len(list)
	for i := 0; unread > 0 && i < len(standard); i++ {
		if _, ok := list[standard[i]]; ok {
			unread--
		}
	}
	return unread == 0
}

// sameAmounts reports whether two lists have the same resources, and as much of each.
func sameAmounts(a, b v1.ResourceList) bool {
	unread := len(a)
	if unread != len(b) {
		return false
	}
	for i := 0; unread > 0 && i < len(standard); i++ {
		if q, ok := a[standard[i]]; ok {
			if !listsAmount(b, standard[i], &q) {
				return false
			}
			unread--
		}
	}
	if unread > 0 {
		for name, q := range a {
			if !IsStandard(name) && !listsAmount(b, name, &q) {
				return false
			}
		}
	}
	return true
}

func listsAmount(list v1.ResourceList, name v1.ResourceName, q *resource.Quantity) bool {
	other, ok := list[name]
	return ok && (other == *q || nanosAt(&other) == nanosAt(q))
}

// largerOf returns the larger amount of each resource. That may be a itself.
func largerOf(a, b v1.ResourceList) v1.ResourceList {
	if sameAmounts(a, b) {
		return a
	}
	larger := make(v1.ResourceList, len(a))
	maps.Copy(larger, a)
	for name, q := range b {
		if held, ok := larger[name]; !ok || nanosOf(held).atLeast(nanosOf(q)) != nanosOf(held) {
			larger[name] = q
		}
	}
	return larger
}

// less returns list with amounts taken off, down to zero.
func less(list, amounts v1.ResourceList) v1.ResourceList {
	rest := list.DeepCopy()
	for name, q := range rest {
		if q.Sub(amounts[name]); q.Sign() < 0 {
			q = resource.Quantity{}
		}
		rest[name] = q
	}
	return rest
}
