package cli

import (
	"strings"
	"testing"
)

// The examples' flags must exist, so that help does not go stale.
func TestEveryCommandHasWorkingExamples(t *testing.T) {
	for _, cmd := range newRoot("nodefit").Commands() {
		if !strings.Contains(cmd.Example, "nodefit "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
		for line := range strings.Lines(cmd.Example) {
			_, call, found := strings.Cut(line, "nodefit "+cmd.Name()+" ")
			if !found {
				continue
			}
			fresh, _, _ := newRoot("nodefit").Find([]string{cmd.Name()})
			if err := fresh.ParseFlags(strings.Fields(call)); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}
