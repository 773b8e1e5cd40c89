package managers

import (
	"testing"

	"github.com/nodefit/nodefit/nodestate"
)

func TestAllocatorsLastAsLongAsTheirSetup(t *testing.T) {
	setup := Setup{Config: &nodestate.Config{}}
	first, err := Holdings{}.Using(setup)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := first.Using(setup); again.Allocators != first.Allocators {
		t.Error("the allocators were made again")
	}
	setup.Config = &nodestate.Config{CPUManagerPolicy: StaticCPUPolicy}
	if _, err := first.Using(setup); err == nil {
		t.Error("the allocators outlived their configuration: the static policy needs a machine")
	}
}
