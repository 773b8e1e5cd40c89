// Package explain says why a kubelet refused a pod, after the fact.
//
// It gathers sightings of refusals from pod statuses, Events, flight records and
// pasted text, decodes the kubelet's message, judges the pod again, and accounts
// for the difference between then and now. Every statement says how sure it is.
package explain

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/nodestate"
	"github.com/nodefit/nodefit/note"
)

// Explanation is the account of one refusal, which may stand for many alike.
type Explanation struct {
	// Pod, Node and Owner are empty where the input does not say.
	Pod, Node, Owner string
	// Time is zero if it is not known.
	Time    time.Time
	Fate    Fate
	Refusal Refusal

	Cause     Cause
	Certainty Certainty
	// Recorded says that the kubelet's flight record was used.
	Recorded   bool
	Statements []Statement
	// Now is the answer that the same pod would get today, or nil.
	Now         *lifecycle.Decision
	Retry, Loop Forecast
	// Fetch holds shell commands that get what is missing.
	Fetch []string
	// Gaps are the notes that keep Retry unknown.
	Gaps note.List

	// ToFit is a change with which the node was found to admit the pod today, or "".
	ToFit string
	// Stop holds shell commands of which each stops a loop, and Clear those that
	// delete the group's Failed pods.
	Stop, Clear []string

	// Pods and Nodes list the group: all with this owner, reason and answers to
	// Retry and Loop. The cause and the texts are about Pod.
	Pods, Nodes []string
}

// Fate is what the kubelet did to a pod.
type Fate string

// The fates. Only Evicted is not the work of admission.
const (
	Rejected      Fate = "rejected"
	ResizeRefused Fate = "resizePending"
	Preempted     Fate = "preempted"
	Evicted       Fate = "evicted"
)

// Certainty says how far a statement can be trusted.
type Certainty string

const (
	// Proved follows from the kubelet's own words or from the input.
	Proved Certainty = "proved"
	// Likely agrees with the input, which allows other stories too.
	Likely Certainty = "likely"
	// Unknown marks a question that the input leaves open.
	Unknown Certainty = "unknown"
)

// Statement is one step of an explanation.
type Statement struct {
	Certainty Certainty
	Text      string
	// Cause is set if the statement is enough to explain the refusal.
	Cause Cause
	// Holders and Shares itemise an amount of Resource.
	Resource v1.ResourceName
	Holders  []nodestate.Holder
	Shares   []Share
	// Layout is the node whose NUMA nodes the statement is about, or nil.
	Layout *nodestate.State
}

// Share is one pod's part in a difference between two sums.
type Share struct {
	Pod    string `json:"pod"`
	Amount int64  `json:"amount"`
	Why    string `json:"why"`
}

// Forecast answers a question about what happens next. It is zero if the
// question does not arise.
type Forecast struct {
	Answer Answer `json:"answer"`
	Text   string `json:"text"`
}

// Answer is the short form of a Forecast.
type Answer string

// The answers.
const (
	Yes   Answer = "yes"
	No    Answer = "no"
	Maybe Answer = "unknown"
)

// Verdict sums up explanations: Reject if a decision of admission was explained,
// else Unknown if one could not be, else Admit.
func Verdict(explanations []Explanation) lifecycle.Verdict {
	verdict := lifecycle.Admit
	for i := range explanations {
		switch e := &explanations[i]; {
		case e.Cause == NotEstablished:
			verdict = lifecycle.Unknown
		case e.Fate != Evicted:
			return lifecycle.Reject
		}
	}
	return verdict
}
