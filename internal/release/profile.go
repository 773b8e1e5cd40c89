// Package release says what each supported Kubernetes release does. Code
// elsewhere asks for a named behaviour or gate and compares no version numbers.
package release

import (
	"math"
	"strconv"
)

// Profile is a supported release, with a component's own gate settings.
type Profile struct {
	version   version
	supported bool
	overrides map[string]bool
}

// For returns the profile of a version such as "v1.36.3-eks-4f2d". An unsupported
// version gets the nearest supported one, and an unreadable one the newest.
func For(text string, gates map[string]bool) Profile {
	switch v, ok := parse(text); {
	case !ok || v.minor > newestMinor:
		return Profile{version: version{newestMinor, math.MaxInt}, overrides: gates}
	case v.minor < oldestMinor:
		return Profile{version: version{minor: oldestMinor}, overrides: gates}
	default:
		return Profile{version: v, supported: true, overrides: gates}
	}
}

// Supported reports whether the profile is of the version that was asked for.
func (p Profile) Supported() bool { return p.supported }

// String names the minor release, such as "1.37".
func (p Profile) String() string { return "1." + strconv.Itoa(p.version.minor) }

// Does reports whether the release has the behaviour.
func (p Profile) Does(b Behaviour) bool { return b.covers(p.version) }

// Settable reports whether the release has the gate and lets it be changed.
func (p Profile) Settable(g Gate) bool { return g.maturityIn(p.version).isSettable() }

func (m maturity) isSettable() bool { return m != isAbsent && m != isLocked }

// Enabled reports whether the gate is on.
func (p Profile) Enabled(g Gate) bool {
	maturity := g.maturityIn(p.version)
	if len(p.overrides) > 0 && maturity.isSettable() {
		if on, set := p.overrides[g.Name]; set {
			return on
		}
		group := "AllBeta"
		if maturity == isAlpha {
			group = "AllAlpha"
		}
		if on, set := p.overrides[group]; set {
			return on
		}
	}
	return maturity >= isBetaOn
}
