// Package footprint works out what a pod takes from a node: its resource sums,
// host ports and class. The kubelet has three formulas for the sums, which
// differ on purpose or by accident: see Rules.
package footprint

import (
	"cmp"
	"iter"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// TooLarge replaces an amount that does not fit int64, where the kubelet's own
// arithmetic wraps.
const TooLarge = math.MaxInt64

// Amounts holds resources in the kubelet's units: millicores for CPU, whole
// units for the rest.
type Amounts struct {
	CPU, Memory, Storage int64
	scalars              []scalar // sorted by name
}

type scalar struct {
	name   v1.ResourceName
	amount int64
}

// Of returns the amount of one resource.
func (a *Amounts) Of(name v1.ResourceName) int64 {
	switch name {
	case v1.ResourceCPU:
		return a.CPU
	case v1.ResourceMemory:
		return a.Memory
	case v1.ResourceEphemeralStorage:
		return a.Storage
	}
	if i, found := a.find(name); found {
		return a.scalars[i].amount
	}
	return 0
}

// All yields the amounts above zero in the order that the kubelet checks them.
func (a *Amounts) All() iter.Seq2[v1.ResourceName, int64] {
	return func(yield func(v1.ResourceName, int64) bool) {
		standard := [...]scalar{{v1.ResourceCPU, a.CPU}, {v1.ResourceMemory, a.Memory}, {v1.ResourceEphemeralStorage, a.Storage}}
		for _, group := range [...][]scalar{standard[:], a.scalars} {
			for _, s := range group {
				if s.amount > 0 && !yield(s.name, s.amount) {
					return
				}
			}
		}
	}
}

// Add adds b to a, which must not be a copy of Amounts that are still in use.
func (a *Amounts) Add(b *Amounts) {
	a.CPU = Sum(a.CPU, b.CPU)
	a.Memory = Sum(a.Memory, b.Memory)
	a.Storage = Sum(a.Storage, b.Storage)
	for _, s := range b.scalars {
		a.addScalar(s)
	}
}

// Plus returns a+b, and changes neither.
func (a *Amounts) Plus(b *Amounts) Amounts {
	sum := *a
	if len(b.scalars) > 0 {
		sum.scalars = slices.Clone(a.scalars)
	}
	sum.Add(b)
	return sum
}

func (a *Amounts) equal(b *Amounts) bool {
	return a.CPU == b.CPU && a.Memory == b.Memory && a.Storage == b.Storage && slices.Equal(a.scalars, b.scalars)
}

func (a *Amounts) addScalar(s scalar) {
	if i, found := a.find(s.name); found {
		a.scalars[i].amount = Sum(a.scalars[i].amount, s.amount)
	} else {
		a.scalars = slices.Insert(a.scalars, i, s)
	}
}

func (a *Amounts) find(name v1.ResourceName) (int, bool) {
	return slices.BinarySearchFunc(a.scalars, name, func(s scalar, name v1.ResourceName) int {
		return cmp.Compare(s.name, name)
	})
}

// Sum adds two amounts, stopping at TooLarge.
func Sum(a, b int64) int64 {
	if a > TooLarge-b {
		return TooLarge
	}
	return a + b
}

// Amount converts a quantity of the named resource to the kubelet's unit.
func Amount(name v1.ResourceName, q resource.Quantity) int64 {
	if name == v1.ResourceCPU {
		return nanosOf(q).roundUp(nanosPerMilli)
	}
	return nanosOf(q).roundUp(nanosPerUnit)
}

// Quantity is the inverse of Amount.
func Quantity(name v1.ResourceName, amount int64) resource.Quantity {
	switch {
	case name == v1.ResourceCPU:
		return *resource.NewMilliQuantity(amount, resource.DecimalSI)
	case IsBytes(name):
		return *resource.NewQuantity(amount, resource.BinarySI)
	}
	return *resource.NewQuantity(amount, resource.DecimalSI)
}
