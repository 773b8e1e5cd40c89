package footprint

import (
	"math"
	"math/big"
	"math/bits"

	"k8s.io/apimachinery/pkg/api/resource"
)

// nanos is an exact amount in billionths, the finest that a Quantity holds.
// The kubelet rounds a pod's total once, so rounding each term would be wrong,
// and Quantity's own arithmetic is too slow and changes shared values.
type nanos struct{ hi, lo uint64 }

const (
	nanosPerUnit  = 1_000_000_000
	nanosPerMilli = 1_000_000
)

// outOfRange stands for any amount that is negative or beyond int64. It leaves
// room for sums of many such terms.
var outOfRange = nanos{hi: 1 << 32}

func nanosOf(q resource.Quantity) nanos { return nanosAt(&q) }

// nanosAt spares a copy of the quantity.
func nanosAt(q *resource.Quantity) nanos {
	if q.IsZero() { // first, since zero can have any exponent
		return nanos{}
	}
	if whole, ok := q.AsInt64(); ok && whole >= 0 {
		hi, lo := bits.Mul64(uint64(whole), nanosPerUnit)
		return nanos{hi, lo}
	}
	switch size := q.AsApproximateFloat64(); {
	case size < 0:
		return outOfRange
	case size < math.MaxInt64/nanosPerUnit:
		return nanos{lo: uint64(q.ScaledValue(resource.Nano))}
	case size > math.MaxUint64:
		return outOfRange
	}
	return hugeNanos(*q)
}

func hugeNanos(q resource.Quantity) nanos {
	exact, _ := new(big.Rat).SetString(q.AsDec().String())
	n := new(big.Int).Mul(exact.Num(), big.NewInt(nanosPerUnit))
	n.Quo(n, exact.Denom())
	hi := new(big.Int).Rsh(n, 64)
	return nanos{hi.Uint64(), n.Sub(n, new(big.Int).Lsh(hi, 64)).Uint64()}
}

func (n nanos) plus(m nanos) nanos {
	lo, carry := bits.Add64(n.lo, m.lo, 0)
	return nanos{n.hi + m.hi + carry, lo}
}

func (n nanos) atLeast(m nanos) nanos {
	if m.hi > n.hi || m.hi == n.hi && m.lo > n.lo {
		return m
	}
	return n
}

// roundUp converts to a count of steps, or to TooLarge.
func (n nanos) roundUp(step uint64) int64 {
	n = n.plus(nanos{lo: step - 1})
	if n.hi == 0 {
		return int64(n.lo / step)
	}
	if n.hi >= step {
		return TooLarge
	}
	steps, _ := bits.Div64(n.hi, n.lo, step)
	return int64(min(steps, TooLarge))
}
