package release

import (
	"math"
	"strings"
)

// The supported releases. Every behaviour and gate is stated for these.
const (
	oldestMinor = 34
	newestMinor = 37
)

// version is 1.minor.patch.
type version struct{ minor, patch int }

// never comes after every release.
var never = version{minor: math.MaxInt}

func (v version) precedes(w version) bool {
	return v.minor < w.minor || v.minor == w.minor && v.patch < w.patch
}

// parse reads the start of text such as "v1.36.3-eks-4f2d". A missing patch number
// is 0. apimachinery's regular expression would cost more than an admission.
func parse(text string) (v version, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(text, "v"), "1.")
	if !ok {
		return version{}, false
	}
	if v.minor, rest, ok = leadingNumber(rest); !ok {
		return version{}, false
	}
	if rest, hasPatch := strings.CutPrefix(rest, "."); hasPatch {
		v.patch, _, _ = leadingNumber(rest)
	}
	return v, true
}

func leadingNumber(text string) (number int, rest string, ok bool) {
	const maxDigits = 6
	digits := 0
	for ; digits < len(text) && text[digits] >= '0' && text[digits] <= '9'; digits++ {
		number = number*10 + int(text[digits]-'0')
	}
	if digits == 0 || digits > maxDigits {
		return 0, text, false
	}
	return number, text[digits:], true
}

// mustParse is for this package's own tables.
func mustParse(text string) version {
	v, ok := parse(text)
	if !ok {
		panic("release: " + text + " is no version")
	}
	return v
}

// IsVersion reports whether text names a Kubernetes release, supported or not.
func IsVersion(text string) bool {
	_, ok := parse(text)
	return ok
}

// IsLater reports whether text names a release after the newest supported one.
func IsLater(text string) bool {
	v, ok := parse(text)
	return ok && v.minor > newestMinor
}
