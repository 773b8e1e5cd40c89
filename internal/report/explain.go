package report

import (
	"io"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/explain"
	"github.com/nodefit/nodefit/internal/ledger"
	"github.com/nodefit/nodefit/note"
)

// Explanation is the document that the explain command prints.
type Explanation struct {
	Header
	// Assumptions stand in for reads that failed, and bear on every explanation.
	Assumptions []string `json:"assumptions,omitempty"`
	// Waiting lists the pods that have no node yet.
	Waiting      []explain.Wait `json:"waiting,omitempty"`
	Explanations []Explained    `json:"explanations,omitzero"`
}

// Explained is one entry of an Explanation document: a group of pods with the
// same owner, reason, cause and outlook, and the account of one of them.
type Explained struct {
	Pod     string          `json:"pod,omitempty"`
	Node    string          `json:"node,omitempty"`
	Owner   string          `json:"owner,omitempty"`
	Time    time.Time       `json:"time,omitzero"`
	Fate    explain.Fate    `json:"fate"`
	Refusal explain.Refusal `json:"refusal"`

	Cause     explain.Cause     `json:"cause"`
	Certainty explain.Certainty `json:"certainty"`
	Summary   string            `json:"summary"`
	// Recorded says that the kubelet's flight record was used.
	Recorded   bool        `json:"recorded"`
	Statements []Statement `json:"statements"`
	// Now is the kubelet's answer to the same pod today.
	Now   *Answer          `json:"now,omitempty"`
	Retry explain.Forecast `json:"retry,omitzero"`
	Loop  explain.Forecast `json:"loop,omitzero"`
	Fetch []string         `json:"fetch,omitempty"`
	// Gaps are the notes that keep Retry unknown.
	Gaps note.List `json:"gaps,omitempty"`
	// ToFit is a change with which the node was found to admit the pod today.
	ToFit string `json:"toFit,omitempty"`
	// Stop holds commands of which each stops a loop, and Clear those that delete the Failed pods.
	Stop  []string `json:"stop,omitempty"`
	Clear []string `json:"clear,omitempty"`

	Pods  []string `json:"pods,omitempty"`
	Nodes []string `json:"nodes,omitempty"`
}

// Statement is one step of an explanation.
type Statement struct {
	Certainty explain.Certainty `json:"certainty"`
	Text      string            `json:"text"`
	Cause     explain.Cause     `json:"cause,omitempty"`
	Resource  v1.ResourceName   `json:"resource,omitempty"`
	Holders   []Holder          `json:"holders,omitempty"`
	Shares    []explain.Share   `json:"shares,omitempty"`
	Topology  *ledger.Topology  `json:"topology,omitempty"`
}

// ExplainAnswer is all that the explain command found.
type ExplainAnswer struct {
	Explanations []explain.Explanation
	Waiting      []explain.Wait
	// Nothing is said if there are no explanations.
	Nothing string
	Notes   note.List
	// Gaps are those of the notes that could hide a rejected pod, if none was found.
	Gaps note.List
}

// WriteExplanations writes a document of kind Explanation.
func WriteExplanations(w io.Writer, format Format, header Header, answer ExplainAnswer) error {
	header.APIVersion, header.Kind = APIVersion, "Explanation"
	return encode(w, format, Explanation{Header: header, Assumptions: answer.Notes.Texts(), Waiting: answer.Waiting}, "explanations", func(yield func(Explained) bool) {
		for i := range answer.Explanations {
			if !yield(explainedOf(&answer.Explanations[i])) {
				return
			}
		}
	})
}

func explainedOf(e *explain.Explanation) Explained {
	entry := Explained{
		Pod: e.Pod, Node: e.Node, Owner: e.Owner, Time: e.Time.UTC(), Fate: e.Fate, Refusal: e.Refusal,
		Cause: e.Cause, Certainty: e.Certainty, Summary: e.Cause.Title(), Recorded: e.Recorded,
		Retry: e.Retry, Loop: e.Loop, Fetch: e.Fetch, Gaps: e.Gaps, ToFit: e.ToFit, Stop: e.Stop, Clear: e.Clear, Pods: e.Pods, Nodes: e.Nodes,
	}
	if e.Now != nil {
		entry.Now = &Answer{e.Now.Verdict, e.Now.Reason(), e.Now.Message()}
	}
	for _, s := range e.Statements {
		entry.Statements = append(entry.Statements, statementOf(s))
	}
	return entry
}

func statementOf(s explain.Statement) Statement {
	statement := Statement{Certainty: s.Certainty, Text: s.Text, Cause: s.Cause, Resource: s.Resource, Holders: holdersOf(s.Resource, s.Holders), Shares: s.Shares}
	if s.Layout != nil {
		statement.Topology = ledger.TopologyOf(s.Layout)
	}
	return statement
}
