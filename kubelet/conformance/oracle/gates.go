package oracle

import (
	"maps"
	"os"
	"strings"
	"sync"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/security/apparmor"
)

func describe() (Description, error) {
	kernel, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return Description{}, err
	}
	var needs map[featuregate.Feature][]featuregate.Feature
	if gates, ok := utilfeature.DefaultMutableFeatureGate.(interface {
		Dependencies() map[featuregate.Feature][]featuregate.Feature
	}); ok {
		needs = gates.Dependencies()
	}
	d := Description{Gates: map[string]Gate{}, AppArmor: apparmor.NewValidator().ValidateHost() == nil, Kernel: strings.TrimSpace(string(kernel)), CgroupVersion: 1}
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.controllers"); err == nil {
		d.CgroupVersion = 2
	}
	for name, spec := range utilfeature.DefaultMutableFeatureGate.GetAll() {
		gate := Gate{Default: spec.Default, Locked: spec.LockToDefault, Alpha: spec.PreRelease == featuregate.Alpha, Beta: spec.PreRelease == featuregate.Beta}
		for _, needed := range needs[name] {
			gate.Needs = append(gate.Needs, string(needed))
		}
		d.Gates[string(name)] = gate
	}
	return d, nil
}

// overrides are the gates now set, which upstream keeps for the whole process.
var overrides map[string]bool

// SetGates puts the gates to their defaults, but for those given.
func SetGates(gates map[string]bool) error {
	if maps.Equal(gates, overrides) {
		return nil
	}
	specs, settings := knownGates(), map[string]bool{}
	for name := range overrides {
		settings[name] = specs[featuregate.Feature(name)].Default
	}
	maps.Copy(settings, gates)
	overrides = gates
	return utilfeature.DefaultMutableFeatureGate.SetFromMap(settings)
}

// enabled is false for a gate that the release lacks.
func enabled(gate featuregate.Feature) bool {
	_, known := knownGates()[gate]
	return known && utilfeature.DefaultFeatureGate.Enabled(gate)
}

var knownGates = sync.OnceValue(utilfeature.DefaultMutableFeatureGate.GetAll)
