package release

import "slices"

// Behaviour is the range of releases that do something.
type Behaviour struct {
	from, until version
	backports   []version
}

func since(first string) Behaviour { return Behaviour{from: mustParse(first), until: never} }

func before(end string) Behaviour { return Behaviour{until: mustParse(end)} }

func (b Behaviour) before(end string) Behaviour {
	b.until = mustParse(end)
	return b
}

// backported adds, for each of some older minors, the patch release that got the behaviour.
func (b Behaviour) backported(firsts ...string) Behaviour {
	for _, first := range firsts {
		b.backports = append(b.backports, mustParse(first))
	}
	return b
}

func (b Behaviour) covers(v version) bool {
	return !v.precedes(b.from) && v.precedes(b.until) ||
		slices.ContainsFunc(b.backports, func(first version) bool { return v.minor == first.minor && !v.precedes(first) })
}

// Gate is a feature gate with its stages, oldest first.
type Gate struct {
	Name   string
	stages []stage
}

type stage struct {
	maturity maturity
	from     version
}

type maturity uint8

const (
	isAbsent maturity = iota
	isAlpha
	isBetaOff
	isBetaOn
	isStable
	isLocked  // on, and cannot be turned off
	isRemoved // on for good, and no longer a name that a component takes
)

func alpha(from string) stage   { return stage{isAlpha, mustParse(from)} }
func betaOff(from string) stage { return stage{isBetaOff, mustParse(from)} }
func betaOn(from string) stage  { return stage{isBetaOn, mustParse(from)} }
func stable(from string) stage  { return stage{isStable, mustParse(from)} }
func locked(from string) stage  { return stage{isLocked, mustParse(from)} }
func removed(from string) stage { return stage{isRemoved, mustParse(from)} }

func gate(name string, stages ...stage) Gate { return Gate{name, stages} }

var kubeletGates []Gate

// kubeletGate is a gate that changes a kubelet's admission.
func kubeletGate(name string, stages ...stage) Gate {
	g := gate(name, stages...)
	kubeletGates = append(kubeletGates, g)
	return g
}

// KubeletGates returns the gates that change a kubelet's admission.
func KubeletGates() []Gate { return slices.Clone(kubeletGates) }

func (g Gate) maturityIn(v version) maturity {
	for i := len(g.stages) - 1; i >= 0; i-- {
		if !v.precedes(g.stages[i].from) {
			return g.stages[i].maturity
		}
	}
	return isAbsent
}
