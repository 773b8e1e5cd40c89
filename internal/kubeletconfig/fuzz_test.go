package kubeletconfig

import (
	"strings"
	"testing"
)

// Whatever parses can be laid over itself, and every error names the file.
func FuzzConfiguration(f *testing.F) {
	f.Add("kind: KubeletConfiguration\nkubeReserved: {cpu: 100m}\nreservedSystemCPUs: 0-3\nevictionHard: {memory.available: 5%}\n", "--max-pods=3 --reserved-memory=0:memory=1Gi")
	f.Add(`{"kubeletconfig": {"featureGates": {"A": true}, "reservedMemory": [{"numaNode": 0, "limits": {"memory": 1}}]}}`, "--feature-gates A=false")
	f.Fuzz(func(t *testing.T, file, args string) {
		settings, err := Parse("config.yaml", []byte(file))
		if err == nil {
			settings, err = settings.WithDropIn("config.yaml", []byte(file))
		}
		if err != nil && !strings.HasPrefix(err.Error(), "config.yaml: ") {
			t.Fatalf("the error names no file: %v", err)
		}
		if _, err := settings.WithFlags(ParseFlags(strings.Fields(args))); err != nil && !strings.HasPrefix(err.Error(), "--") {
			t.Fatalf("the error names no flag: %v", err)
		}
	})
}
