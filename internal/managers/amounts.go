package managers

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/internal/footprint"
)

const mebibyte = 1 << 20

// Requestable turns CPUs, bytes or devices into a request that the managers take
// as it is printed. Bytes are rounded down to whole Mi: the memory manager
// refuses a fraction such as 11.76Gi.
func Requestable(name v1.ResourceName, amount int64) *resource.Quantity {
	if footprint.IsBytes(name) {
		return resource.NewQuantity(amount-amount%mebibyte, resource.BinarySI)
	}
	return resource.NewQuantity(amount, resource.DecimalSI)
}
