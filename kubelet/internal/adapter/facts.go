package adapter

import (
	"strings"

	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-base/version"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/nodestate"
)

// OwnFacts returns the version and the feature gates of the running kubelet.
func OwnFacts() nodestate.Facts {
	known := feature.DefaultMutableFeatureGate.GetAll()
	gates := map[string]bool{}
	for _, gate := range release.KubeletGates() {
		if _, ok := known[featuregate.Feature(gate.Name)]; ok {
			gates[gate.Name] = feature.DefaultFeatureGate.Enabled(featuregate.Feature(gate.Name))
		}
	}
	// The predicate reads no configuration, but a nil one would put the gates in doubt.
	return nodestate.Facts{KubeletVersion: ownVersion(), FeatureGates: gates, Config: &nodestate.Config{}}
}

// ownVersion trusts the stamped version only if it names the minor that is linked in.
func ownVersion() string {
	minor := "v" + version.DefaultKubeBinaryVersion + "."
	if stamped := version.Get().GitVersion; strings.HasPrefix(stamped, minor) {
		return stamped
	}
	return minor + "0"
}
