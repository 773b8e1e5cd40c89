package kubeletconfig

import (
	"maps"
	"strings"
	"testing"
)

const header = "kind: KubeletConfiguration\n"

func layered(file, dropIn, flags string) (Settings, error) {
	s, err := Parse("config.yaml", []byte(file))
	if err == nil && dropIn != "" {
		s, err = s.WithDropIn("10.conf", []byte(header+dropIn))
	}
	if err != nil {
		return s, err
	}
	return s.WithFlags(ParseFlags(strings.Fields(flags)))
}

func TestLayers(t *testing.T) {
	s, err := layered(header+"maxPods: 5\nfeatureGates: {A: true, B: true}\nkubeReserved: {cpu: '1', memory: 1Gi}\nsystemReserved: {cpu: '2'}\n"+
		"allowedUnsafeSysctls: [a, b]\nreservedMemory: [{numaNode: 1, limits: {memory: 1024}}]\nCPUManagerPolicy: static\n",
		"kubeReserved: {cpu: null}\nallowedUnsafeSysctls: [c]\nmaxPods: 6",
		"--max_pods 7 --feature-gates=B=false --system-reserved=memory=1Mi --fail-cgroupv1 --v=2")
	if err != nil {
		t.Fatal(err)
	}
	c := s.Config
	for what, ok := range map[string]bool{
		"the flag wins":           c.MaxPods == 7 && *c.FailCgroupV1,
		"gates merge":             maps.Equal(s.FeatureGates, map[string]bool{"A": true, "B": false}),
		"a drop-in merges a map":  len(c.KubeReserved) == 1 && c.KubeReserved.Memory().Value() == 1<<30,
		"a flag replaces a map":   len(c.SystemReserved) == 1 && c.SystemReserved.Memory().Value() == 1<<20,
		"a list is replaced":      strings.Join(c.AllowedUnsafeSysctls, " ") == "c",
		"a number is a quantity":  c.ReservedMemory[0].Limits.Memory().Value() == 1024,
		"wrong case is a warning": c.CPUManagerPolicy == "" && strings.Contains(strings.Join(s.Notes.Texts(), ""), "did you mean cpuManagerPolicy"),
	} {
		if !ok {
			t.Errorf("not so: %s: %+v", what, s)
		}
	}
}

func TestEvictionDefaultsComeBeforeDropIns(t *testing.T) {
	const one = "evictionHard: {nodefs.available: 1%}\n"
	const merge = "mergeDefaultEvictionSettings: true\n"
	for _, tt := range []struct{ file, dropIn, flags, wantMemory string }{
		{header, one, "", "100Mi"},
		{header + one, "", "", ""},
		{header + one + merge, "", "", "100Mi"},
		{header + one, merge, "", ""},
		{header, "evictionHard: null", "", ""},
		{header + merge, "", "--eviction-hard=nodefs.available<1%", ""},
		{`{"kubeletconfig":{"maxPods":3}}`, "", "", ""},
	} {
		s, err := layered(tt.file, tt.dropIn, tt.flags)
		if got := s.evictionThresholds()["memory.available"]; err != nil || got != tt.wantMemory {
			t.Errorf("%+v: got %q, %v", tt, got, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for _, tt := range []struct{ file, dropIn, flags, want string }{
		{"", "", "", "config.yaml: holds no"},
		{"kind: Config", "", "", `config.yaml: kind "Config"`},
		{header + "cpuManagerPolicy: Static", "", "", "config.yaml: cpuManagerPolicy"},
		{header + "maxPods: many", "", "", "maxPods"},
		{header + "reservedSystemCPUs: 0-99999999999", "", "", "config.yaml: reservedSystemCPUs"},
		{header, "kubeReserved: {cpu: '1e999999999'}", "", `10.conf: kubeReserved["cpu"]`},
		{header, "evictionHard: {memory.available: 101%}", "", "10.conf: evictionHard"},
		{header, "", "--feature-gates=A=maybe", `--feature-gates: gate "A"`},
		{header, "", "--reserved-memory=memory=1Gi", "--reserved-memory"},
	} {
		if _, err := layered(tt.file, tt.dropIn, tt.flags); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%+v: got %v", tt, err)
		}
	}
}
