package kubeletconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/cpuset"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/nodestate"
)

// maxListed is far above the number of CPUs that Linux supports.
const maxListed = 1 << 16

// validate refuses values with which no kubelet starts, whatever its machine.
func validate(c *nodestate.Config) error {
	if _, err := ParseCPUs(c.ReservedSystemCPUs); err != nil {
		return fmt.Errorf("reservedSystemCPUs: %w", err)
	}
	if c.MaxPods < 0 || c.PodsPerCore < 0 {
		return fmt.Errorf("maxPods (%d) and podsPerCore (%d) must not be negative", c.MaxPods, c.PodsPerCore)
	}
	for _, signal := range slices.Sorted(maps.Keys(c.EvictionHard)) {
		if err := checkThreshold(c.EvictionHard[signal]); err != nil {
			return fmt.Errorf("evictionHard[%.60q]: %w", signal, err)
		}
	}
	return cmp.Or(
		oneOf("topologyManagerPolicy", c.TopologyManagerPolicy, "none", "best-effort", "restricted", "single-numa-node"),
		oneOf("topologyManagerScope", c.TopologyManagerScope, "container", "pod"),
		oneOf("cpuManagerPolicy", c.CPUManagerPolicy, "none", "static"),
		oneOf("memoryManagerPolicy", c.MemoryManagerPolicy, "None", "Static", "BestEffort"),
		oneOf("memorySwap.swapBehavior", c.MemorySwap.SwapBehavior, "NoSwap", "LimitedSwap"),
		reservable("kubeReserved", c.KubeReserved),
		reservable("systemReserved", c.SystemReserved),
	)
}

func oneOf(field, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s: %.60q is not one of %s", field, value, strings.Join(allowed, ", "))
}

func reservable(field string, list v1.ResourceList) error {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if err := oneOf(field, string(name), "cpu", "memory", "ephemeral-storage", "pid"); err != nil && !strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix) {
			return err
		}
	}
	return nil
}

func checkThreshold(text string) error {
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		if percent, err := strconv.ParseFloat(number, 32); err == nil && percent >= 0 && percent <= 100 {
			return nil
		}
		return fmt.Errorf("%.60q is not a percentage from 0 to 100", text)
	}
	q, err := objects.ParseQuantity(v1.ResourceMemory, text)
	if err == nil && q.Sign() < 0 {
		return fmt.Errorf("%q is negative", text)
	}
	return err
}

// ParseCPUs reads a list such as 0-3,8. Unlike cpuset.Parse, it refuses ranges
// that would exhaust memory.
func ParseCPUs(list string) (cpuset.CPUSet, error) {
	listed := 0
	for part := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from) // cpuset.Parse reports bad numbers
		last, _ := strconv.Atoi(to)
		if listed += max(last-first, 0); max(first, last, listed) > maxListed {
			return cpuset.New(), fmt.Errorf("%.60q goes beyond %d CPUs", list, maxListed)
		}
	}
	cpus, err := cpuset.Parse(list)
	if err != nil {
		return cpus, fmt.Errorf("%.60q is not a list of CPUs such as 0-3,8", list)
	}
	return cpus, nil
}
