package adapter

import (
	"fmt"
	"slices"
)

// Mode says who decides. It is a pflag.Value.
type Mode string

const (
	// Enforce lets nodefit decide.
	Enforce Mode = "enforce"
	// Shadow lets the stock handler decide, and compares nodefit with it.
	Shadow Mode = "shadow"
	// Off runs none of nodefit.
	Off Mode = "off"
)

// Set parses a flag's value.
func (m *Mode) Set(value string) error {
	if !slices.Contains([]Mode{Enforce, Shadow, Off}, Mode(value)) {
		return fmt.Errorf("must be %s, %s or %s", Enforce, Shadow, Off)
	}
	*m = Mode(value)
	return nil
}

func (m *Mode) String() string { return string(*m) }

// Type names the value in a flag's usage.
func (*Mode) Type() string { return "mode" }
