// Package release says what each supported Kubernetes release does. Code
// elsewhere asks for a named behaviour or gate and compares no version numbers.
package release

import (
	"strconv"
	"strings"
)

// Behaviour says which releases do something, oldest first.
type Behaviour [columns]bool

// Gate is a feature gate with its maturity in each release.
type Gate struct {
	Name   string
	stages stages
}

type stages [columns]stage

type stage uint8

const (
	absent stage = iota
	alpha
	betaOff
	betaOn
	locked // on, and cannot be turned off
)

// Profile is one column of the table, with a component's own gate settings.
type Profile struct {
	column    int
	supported bool
	overrides map[string]bool
}

// For returns the profile of a version such as "v1.36.3-eks-4f2d". A version
// outside the table gets the nearest column, an unreadable one the newest.
func For(version string, gates map[string]bool) Profile {
	minor, ok := parseMinor(version)
	if !ok {
		minor = newestMinor
	}
	nearest := min(max(minor, oldestMinor), newestMinor)
	return Profile{column: nearest - oldestMinor, supported: ok && nearest == minor, overrides: gates}
}

// IsVersion reports whether version names a Kubernetes release, supported or not.
func IsVersion(version string) bool {
	_, ok := parseMinor(version)
	return ok
}

// parseMinor runs on every admission, where apimachinery's regular expression
// would cost more than all the checks together.
func parseMinor(version string) (int, bool) {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(version, "v"), "1.")
	if !ok {
		return 0, false
	}
	const maxDigits = 6
	minor, digits := 0, 0
	for ; digits < len(rest) && rest[digits] >= '0' && rest[digits] <= '9'; digits++ {
		minor = minor*10 + int(rest[digits]-'0')
	}
	return minor, digits > 0 && digits <= maxDigits
}

// Supported reports whether the version has its own column.
func (p Profile) Supported() bool { return p.supported }

// String names the release whose column is in use, such as "1.37".
func (p Profile) String() string { return "1." + strconv.Itoa(oldestMinor+p.column) }

// Does reports whether the release has the behaviour.
func (p Profile) Does(b Behaviour) bool { return b[p.column] }

// Settable reports whether the release has the gate and lets it be changed.
func (p Profile) Settable(g Gate) bool {
	stage := g.stages[p.column]
	return stage != absent && stage != locked
}

// Enabled reports whether the gate is on.
func (p Profile) Enabled(g Gate) bool {
	stage := g.stages[p.column]
	if len(p.overrides) > 0 && p.Settable(g) {
		if on, set := p.overrides[g.Name]; set {
			return on
		}
		group := "AllBeta"
		if stage == alpha {
			group = "AllAlpha"
		}
		if on, set := p.overrides[group]; set {
			return on
		}
	}
	return stage >= betaOn
}

// IsLater reports whether version is of a release after the newest supported one.
func IsLater(version string) bool {
	minor, ok := parseMinor(version)
	return ok && minor > newestMinor
}
