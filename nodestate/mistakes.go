package nodestate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
)

// Validate refuses a policy, scope or swap behaviour that no kubelet has.
func (c *Config) Validate() error {
	return cmp.Or(
		oneOf("topologyManagerPolicy", c.TopologyManagerPolicy, "none", "best-effort", "restricted", "single-numa-node"),
		oneOf("topologyManagerScope", c.TopologyManagerScope, "container", "pod"),
		oneOf("cpuManagerPolicy", c.CPUManagerPolicy, "none", "static"),
		oneOf("memoryManagerPolicy", c.MemoryManagerPolicy, "None", "Static", "BestEffort"),
		oneOf("memorySwap.swapBehavior", c.MemorySwap.SwapBehavior, "NoSwap", "LimitedSwap", "WorkloadControlledSwap"),
	)
}

func oneOf(field, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s: %.60q is not one of %s", field, value, strings.Join(allowed, ", "))
}

// Mistakes returns what is wrong with the settings in the state's facts.
func (s *State) Mistakes() note.List { return s.mistakes }

func (s *State) findMistakes() (mistakes note.List) {
	if config := s.facts.Config; config != nil {
		if err := config.Validate(); err != nil {
			mistakes.Add(note.Newf(note.MistakenConfig, "no kubelet starts with this configuration: %v", err))
		}
	}
	var foreign []string
	for name := range s.facts.FeatureGates {
		if !release.IsGate(name) {
			foreign = append(foreign, name)
		}
	}
	slices.Sort(foreign)
	foreign = slices.DeleteFunc(foreign, func(name string) bool {
		meant := words.Closest(name, release.KubeletGateNames())
		if meant != "" {
			mistakes.Add(note.Newf(note.MistakenConfig, "there is no feature gate %q; did you mean %s?", name, meant))
		}
		return meant != ""
	})
	// A vendor's kubelet, or that of another release, may have them.
	if len(foreign) > 0 && s.profile.Supported() {
		mistakes.Add(note.Newf(note.LikelySlip, "Kubernetes has no feature gate %.300s; only a vendor's kubelet starts with such gates", words.Some(foreign, 3)))
	}
	return mistakes
}
