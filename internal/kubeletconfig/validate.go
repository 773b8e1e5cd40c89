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
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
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
		c.Validate(),
		reservable("kubeReserved", c.KubeReserved),
		reservable("systemReserved", c.SystemReserved),
	)
}

func reservable(field string, list v1.ResourceList) error {
	allowed := []string{"cpu", "memory", "ephemeral-storage", "pid"}
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if !slices.Contains(allowed, string(name)) && !strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix) {
			return fmt.Errorf("%s: %.60q is not one of %s", field, name, strings.Join(allowed, ", "))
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

// CheckGateNames refuses a feature gate that no supported release has.
func CheckGateNames(names ...string) error {
	for _, name := range names {
		if release.IsGate(name) {
			continue
		}
		if meant := words.Closest(name, release.KubeletGateNames()); meant != "" {
			return fmt.Errorf("there is no feature gate %.60q; did you mean %s?", name, meant)
		}
		return fmt.Errorf("no supported release has the feature gate %.60q; if it is a vendor's, leave it out, since admission does not read it", name)
	}
	return nil
}
