package report

import (
	"io"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/explain"
)

// Explanation is the document that the explain command prints.
type Explanation struct {
	Header
	// Assumptions stand in for reads that failed, and bear on every explanation.
	Assumptions  []string    `json:"assumptions,omitempty"`
	Explanations []Explained `json:"explanations,omitzero"`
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
	Topology  *Topology         `json:"topology,omitempty"`
}

// WriteExplanations writes a document of kind Explanation.
func WriteExplanations(w io.Writer, format Format, header Header, assumptions []string, explanations []explain.Explanation) error {
	header.APIVersion, header.Kind = APIVersion, "Explanation"
	return encode(w, format, Explanation{Header: header, Assumptions: assumptions}, "explanations", func(yield func(Explained) bool) {
		for i := range explanations {
			if !yield(explainedOf(&explanations[i])) {
				return
			}
		}
	})
}

func explainedOf(e *explain.Explanation) Explained {
	entry := Explained{
		Pod: e.Pod, Node: e.Node, Owner: e.Owner, Time: e.Time.UTC(), Fate: e.Fate, Refusal: e.Refusal,
		Cause: e.Cause, Certainty: e.Certainty, Summary: e.Cause.Title(), Recorded: e.Recorded,
		Retry: e.Retry, Loop: e.Loop, Fetch: e.Fetch, Pods: e.Pods, Nodes: e.Nodes,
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
		statement.Topology = topologyOf(s.Layout)
	}
	return statement
}
