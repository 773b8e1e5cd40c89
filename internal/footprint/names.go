package footprint

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefit/nodefit/internal/apicompat"
)

// IsExtended reports whether name is an extended resource, such as nvidia.com/gpu.
func IsExtended(name v1.ResourceName) bool {
	s := string(name)
	return strings.Contains(s, "/") && !isKubernetesOwn(name) &&
		!strings.HasPrefix(s, v1.DefaultResourceRequestsPrefix) &&
		len(validation.IsQualifiedName(v1.DefaultResourceRequestsPrefix+s)) == 0
}

// IsHugePages reports whether name is a size of huge pages.
func IsHugePages(name v1.ResourceName) bool {
	return strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix)
}

// IsBytes reports whether the resource is measured in bytes.
func IsBytes(name v1.ResourceName) bool {
	return name == v1.ResourceMemory || name == v1.ResourceEphemeralStorage || IsHugePages(name)
}

// IsStandard reports whether name is CPU, memory or ephemeral storage.
func IsStandard(name v1.ResourceName) bool {
	return name == v1.ResourceCPU || name == v1.ResourceMemory || name == v1.ResourceEphemeralStorage
}

// IsLimitOnly reports whether name is a resource that has limits and no requests.
func IsLimitOnly(name v1.ResourceName) bool {
	return name == apicompat.ResourceSwap || name == apicompat.ResourcePIDs
}

// IsCounted reports whether the fit check looks at requests for the resource.
// It ignores other names, such as a bare "gpu".
func IsCounted(name v1.ResourceName) bool {
	return IsStandard(name) || IsHugePages(name) || isKubernetesOwn(name) ||
		strings.HasPrefix(string(name), v1.ResourceAttachableVolumesPrefix) || IsExtended(name)
}

func isKubernetesOwn(name v1.ResourceName) bool {
	return strings.Contains(string(name), v1.ResourceDefaultNamespacePrefix)
}
