package release

import "testing"

func TestFor(t *testing.T) {
	for _, c := range []struct {
		version, column string
		supported       bool
	}{
		{"v1.34.0", "1.34", true}, {"1.35", "1.35", true}, {"v1.36.3-eks-4f2d", "1.36", true}, {"v1.9.2", "1.34", false},
		{"v1.38.0", "1.37", false}, {"", "1.37", false}, {"v1.x", "1.37", false}, {"v1.18446744073709551651", "1.37", false},
	} {
		if p := For(c.version, nil); p.String() != c.column || p.Supported() != c.supported {
			t.Errorf("%q: column %s, supported %v", c.version, p, p.Supported())
		}
	}
}

func TestEnabled(t *testing.T) {
	gates := map[string]bool{"AllBeta": false, "PodLevelResources": true, "VolumeBindMountOptions": true, "InPlacePodVerticalScaling": false}
	for gate, want := range map[Gate]bool{PodLevelResources: true, DRAExtendedResource: false, VolumeBindMountOptions: false, InPlacePodVerticalScaling: true} {
		if got := For("v1.36.0", gates).Enabled(gate); got != want {
			t.Errorf("%s is %v, want %v", gate.Name, got, want)
		}
	}
}
