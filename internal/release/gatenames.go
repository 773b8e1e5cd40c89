package release

import (
	_ "embed"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// gateList has the gates of the supported releases, one a line: the names in
// their test/compatibility_lifecycle/reference/versioned_feature_list.yaml, and
// those of client-go.
//
//go:embed gates.txt
var gateList string

var gateNames = sets.New(strings.Fields(gateList)...).Insert("AllAlpha", "AllBeta")

// IsGate reports whether some supported release has a feature gate of that name.
func IsGate(name string) bool { return gateNames.Has(name) }

// KubeletGateNames returns the names of KubeletGates.
func KubeletGateNames() []string {
	names := make([]string, len(kubeletGates))
	for i, gate := range kubeletGates {
		names[i] = gate.Name
	}
	return names
}
