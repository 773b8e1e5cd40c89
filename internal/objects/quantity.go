package objects

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// apimachinery's parser takes time that grows with the exponent's value.
const (
	maxQuantityLength   = 64
	maxQuantityExponent = 64
)

// ParseQuantity parses an amount of the named resource in bounded time. It
// refuses one that the kubelet's int64 cannot hold, in millicores for cpu and
// in whole units for any other name.
func ParseQuantity(name v1.ResourceName, text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxQuantityLength {
		return resource.Quantity{}, fmt.Errorf("quantity %.20q... is longer than %d characters", text, maxQuantityLength)
	}
	if hasHugeExponent(text) {
		return resource.Quantity{}, fmt.Errorf("quantity %q has an exponent beyond ±%d", text, maxQuantityExponent)
	}
	q, err := resource.ParseQuantity(text)
	// The parser reads a bare unit, as an unset template value leaves, as 0.
	if err != nil || !strings.ContainsAny(text, "0123456789") {
		return resource.Quantity{}, fmt.Errorf("%q is not a quantity such as 2, 500m or 512Mi", text)
	}
	if overflows(name, q) {
		return resource.Quantity{}, fmt.Errorf("quantity %q is too large: it overflows the kubelet's 64-bit arithmetic", text)
	}
	return q, nil
}

func hasHugeExponent(text string) bool {
	i := strings.IndexAny(text, "eE")
	if i < 0 {
		return false
	}
	exponent, err := strconv.Atoi(text[i+1:])
	return errors.Is(err, strconv.ErrRange) || exponent > maxQuantityExponent || exponent < -maxQuantityExponent
}

func overflows(name v1.ResourceName, q resource.Quantity) bool {
	if math.Abs(q.AsApproximateFloat64()) < 1e15 {
		return false
	}
	limit := resource.NewQuantity(math.MaxInt64, resource.DecimalSI)
	if name == v1.ResourceCPU {
		limit = resource.NewMilliQuantity(math.MaxInt64, resource.DecimalSI)
	}
	size := q.DeepCopy()
	if size.Sign() < 0 {
		size.Neg()
	}
	// The parser clamps a larger binary amount, such as 8Ei, to the limit.
	order := size.Cmp(*limit)
	return order > 0 || order == 0 && q.Format == resource.BinarySI
}
