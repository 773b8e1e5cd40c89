package release

import (
	"fmt"
	"testing"
)

func TestFor(t *testing.T) {
	for _, c := range []struct {
		version, minor string
		supported      bool
	}{
		{"v1.31.0", "1.31", true}, {"1.35", "1.35", true}, {"v1.36.3-eks-4f2d", "1.36", true}, {"v1.32.9-gke.1108000", "1.32", true},
		{"v1.33.6+k3s1", "1.33", true}, {"v1.34.1+rke2r1", "1.34", true}, {"v1.38.0-rc.0", "1.38", true},
		{"v1.9.2", "1.31", false}, {"v2.0.0", "1.38", false}, {"v1.39.0", "1.38", false}, {"", "1.37", false}, {"v1.x", "1.37", false}, {"v1.18446744073709551651", "1.37", false},
	} {
		if p := For(c.version, nil); p.String() != c.minor || p.Supported() != c.supported {
			t.Errorf("%q: minor %s, supported %v", c.version, p, p.Supported())
		}
	}
}

func TestEnabled(t *testing.T) {
	gates := map[string]bool{"AllBeta": false, "PodLevelResources": true, "VolumeBindMountOptions": true, "InPlacePodVerticalScaling": false}
	for gate, want := range map[*Gate]bool{&PodLevelResources: true, &DRAExtendedResource: false, &VolumeBindMountOptions: false, &InPlacePodVerticalScaling: true} {
		if got := For("v1.36.0", gates).Enabled(*gate); got != want {
			t.Errorf("%s is %v, want %v", gate.Name, got, want)
		}
	}
}

func TestRanges(t *testing.T) {
	fix := since("1.36").backported("1.34.7", "1.35.4")
	for version, want := range map[string]bool{
		"v1.33.9": false, "1.34": true, "v1.34.6": false, "v1.34.7": true, "v1.34.12+k3s1": true,
		"v1.35.3-gke.9": false, "v1.35.4": true, "v1.36.0": true, "v1.40.0": true,
	} {
		if got := For(version, nil).Does(fix); got != want {
			t.Errorf("%s has the fix: %v, want %v", version, got, want)
		}
	}
	brief := since("1.35").before("1.36")
	for version, want := range map[string]bool{"v1.34.9": false, "v1.35.0": true, "v1.35.99": true, "v1.36.0": false} {
		if got := For(version, nil).Does(brief); got != want {
			t.Errorf("%s is in the range: %v, want %v", version, got, want)
		}
	}
}

func TestAGateKeepsItsLastStage(t *testing.T) {
	next := Profile{version: version{minor: newestMinor + 1}}
	for _, gate := range KubeletGates() {
		if next.Enabled(gate) != For("1.99", nil).Enabled(gate) {
			t.Errorf("%s changes in a release that no row names", gate.Name)
		}
	}
}

func TestPolicyOptionsFollowTheirStage(t *testing.T) {
	const alpha = "kubelet 1.32 takes the option strict-cpu-reservation only with feature gate CPUManagerPolicyAlphaOptions on"
	for version, want := range map[string]string{"1.31": `kubelet 1.31 has no option "strict-cpu-reservation"`, "1.32": alpha, "1.33": "<nil>"} {
		if got := fmt.Sprint(For(version, nil).CheckOptions(CPUManagerOptions, map[string]string{"strict-cpu-reservation": "false"})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
