package oracle

import (
	"maps"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/security/apparmor"
)

// Describe returns the linked release's version and gates.
func Describe() Description {
	var needs map[featuregate.Feature][]featuregate.Feature
	if gates, ok := utilfeature.DefaultMutableFeatureGate.(interface {
		Dependencies() map[featuregate.Feature][]featuregate.Feature
	}); ok {
		needs = gates.Dependencies()
	}
	d := Description{Version: version, Gates: map[string]Gate{}, AppArmor: apparmor.NewValidator().ValidateHost() == nil}
	for name, spec := range utilfeature.DefaultMutableFeatureGate.GetAll() {
		gate := Gate{Default: spec.Default, Locked: spec.LockToDefault, Alpha: spec.PreRelease == featuregate.Alpha}
		for _, needed := range needs[name] {
			gate.Needs = append(gate.Needs, string(needed))
		}
		d.Gates[string(name)] = gate
	}
	return d
}

// overrides are the gates now set, which upstream keeps for the whole process.
var overrides map[string]bool

// SetGates puts the gates to their defaults, but for those given.
func SetGates(gates map[string]bool) error {
	if maps.Equal(gates, overrides) {
		return nil
	}
	specs, settings := utilfeature.DefaultMutableFeatureGate.GetAll(), map[string]bool{}
	for name := range overrides {
		settings[name] = specs[featuregate.Feature(name)].Default
	}
	maps.Copy(settings, gates)
	overrides = gates
	return utilfeature.DefaultMutableFeatureGate.SetFromMap(settings)
}

func enabled(gate featuregate.Feature) bool { return utilfeature.DefaultFeatureGate.Enabled(gate) }
