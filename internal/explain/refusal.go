package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/predicates"
)

// Refusal is a kubelet's reason and message, decoded.
type Refusal struct {
	Kind Kind `json:"kind"`
	// Reason is in today's spelling.
	Reason string `json:"reason"`
	// Message has no prefix. It is empty if only the reason is known.
	Message string  `json:"message,omitempty"`
	Figures Figures `json:"figures,omitzero"`
}

// Figures are the values in a message, in its own units: millicores for a
// shortage of CPU, whole CPUs for the CPU manager, and whole units for the rest.
type Figures struct {
	Resource  v1.ResourceName `json:"resource,omitempty"`
	Requested *int64          `json:"requested,omitempty"`
	Used      *int64          `json:"used,omitempty"`
	// Allocatable is what the message calls capacity.
	Allocatable *int64 `json:"allocatable,omitempty"`
	Available   *int64 `json:"available,omitempty"`
	// Missing is what preemption could not free.
	Missing     *int64   `json:"missing,omitempty"`
	CPUsPerCore *int64   `json:"cpusPerCore,omitempty"`
	Conditions  []string `json:"conditions,omitempty"`
	Sysctl      string   `json:"sysctl,omitempty"`
}

const rejectedPrefix = "Pod was rejected: "

// maxUnknownMessage bounds what is quoted of words whose end is not known.
const maxUnknownMessage = 1000

// decode recognises a refusal by its message, which may stand anywhere in text,
// or else by its reason. Either may be empty.
func decode(reason, text string) (Refusal, bool) {
	text = strings.Join(strings.Fields(text), " ")
	for i := range spellings {
		s := &spellings[i]
		if !strings.Contains(text, s.clue) {
			continue
		}
		if match := s.pattern.FindStringSubmatch(text); match != nil {
			if figures, ok := figuresOf(s.pattern, match); ok {
				return s.refusal(apostrophes.Replace(match[0]), reason+text, figures), true
			}
		}
	}
	_, message, prefixed := strings.Cut(text, rejectedPrefix)
	if !prefixed {
		message = text
	}
	refusal, known := byReason(reason)
	refusal.Message = fmt.Sprintf("%.*s", maxUnknownMessage, message)
	return refusal, known || prefixed
}

// apostrophes undoes what YAML, JSON, shells and chat programs make of "didn't".
var apostrophes = strings.NewReplacer("''", "'", `\'`, "'", `\u0027`, "'", "’", "'")

func (s *spelling) refusal(message, context string, figures Figures) Refusal {
	reason := s.reason
	switch wrapped := strings.Contains(message, "failed due to") || strings.Contains(message, "which is unexpected"); {
	case s.kind == KindShortage:
		reason += string(figures.Resource)
	// From 1.38 these have reasons of their own, and no words around them.
	case s.kind == KindExclusiveCPUs && !wrapped && strings.Contains(context, predicates.ReasonOutOfCPU):
		reason = predicates.ReasonOutOfCPU
	case s.kind == KindPinnedMemory && !wrapped && strings.Contains(context, predicates.ReasonOutOfMemory):
		reason = predicates.ReasonOutOfMemory
	}
	return Refusal{s.kind, reason, message, figures}
}

// figuresOf fails for a number beyond int64, which no kubelet writes.
func figuresOf(pattern *regexp.Regexp, match []string) (f Figures, ok bool) {
	numbers := map[string]**int64{
		"requested": &f.Requested, "used": &f.Used, "allocatable": &f.Allocatable,
		"available": &f.Available, "missing": &f.Missing, "threads": &f.CPUsPerCore,
	}
	for i, name := range pattern.SubexpNames() {
		switch value := match[i]; {
		case name == "" || value == "":
		case name == "resource":
			f.Resource = v1.ResourceName(value)
		case name == "sysctl":
			f.Sysctl = value
		case name == "conditions":
			f.Conditions = pressurePattern.FindAllString(value, -1)
		default:
			n, err := strconv.ParseInt(value, 10, 64)
			if err != nil {
				return f, false
			}
			*numbers[name] = &n
		}
	}
	return f, true
}

var pressurePattern = regexp.MustCompile(`\w+Pressure`)

func byReason(reason string) (Refusal, bool) {
	reason = cmp.Or(oldReasons[reason], reason)
	if resource, ok := strings.CutPrefix(reason, "OutOf"); ok && resource != "" {
		return Refusal{Kind: KindShortage, Reason: reason, Figures: Figures{Resource: v1.ResourceName(resource)}}, true
	}
	if reason == reasonEvicted || reason == reasonUnexpected {
		return Refusal{Kind: KindAmbiguous, Reason: reason}, true
	}
	for i := range spellings {
		// "Terminated" is too common a word to count without its message.
		if s := &spellings[i]; s.reason == reason && s.kind != KindShortage && s.kind != KindShutdownKill {
			return Refusal{Kind: s.kind, Reason: reason}, true
		}
	}
	return Refusal{Kind: KindOther, Reason: reason}, false
}

func (r Refusal) fate() Fate {
	switch r.Kind {
	case KindEviction, KindShutdownKill:
		return Evicted
	case KindPreempted:
		return Preempted
	case KindResizeInfeasible:
		return ResizeRefused
	}
	return Rejected
}

// isPartOfCore reports whether the pod asks a number of CPUs that is no whole cores.
func (r Refusal) isPartOfCore() bool {
	return r.Figures.CPUsPerCore != nil && r.Figures.Available == nil
}

// repeats reports whether two refusals are the same but for a missing message.
func (r Refusal) repeats(other Refusal) bool {
	return r.Reason == other.Reason && agree(r.Message, other.Message)
}

// says reports whether a message, as any release would word it, is this refusal's.
func (r Refusal) says(reason, message string) bool {
	other, _ := decode(reason, message)
	if r.Kind == KindAmbiguous || r.Message == "" {
		return r.Reason == other.Reason
	}
	if r.Figures.Requested != nil || r.Kind == KindOther || r.Kind == KindSysctl {
		return r.Message == other.Message
	}
	return r.Kind == other.Kind && r.Figures.Resource == other.Figures.Resource
}
