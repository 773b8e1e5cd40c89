package predicates

import (
	"fmt"
)

// Finding is one thing that a check found.
type Finding struct {
	// Check is the name of the check. Check.Evaluate fills it in.
	Check    string
	Severity Severity
	// Reason is the kubelet's reason for a Rejection, such as "OutOfcpu".
	Reason   string
	Evidence Evidence

	message string
	// description is the scheduler filter's own part of message.
	description string
}

// Severity says what a finding means for the pod.
type Severity string

const (
	// Rejection is a ground on which the kubelet refuses the pod.
	Rejection Severity = "reject"
	// Unknown is a question that the check could not answer.
	Unknown Severity = "unknown"
	// Assumption is a default that stood in for an input and bears on this pod.
	Assumption Severity = "assumption"
	// Warning is a likely mistake that the kubelet lets through.
	Warning Severity = "warning"
	// Info is part of the explanation, and no fault.
	Info Severity = "info"
)

// Evidence is what a finding rests on. Its String method explains it in a
// sentence, and its concrete type holds the details: Shortage, PortConflict,
// UntoleratedTaint, LabelMismatch, Misalignment, Placement, Note or, for a doubt
// about the input, note.Note. Other types may appear, such as those of added checks.
type Evidence interface {
	fmt.Stringer
}

// Reject returns a Rejection with the reason and message for the pod's status.
func Reject(reason, message string, evidence Evidence) Finding {
	return Finding{Severity: Rejection, Reason: reason, Evidence: evidence, message: message}
}

// Message returns the kubelet's message for a Rejection, without the prefix
// "Pod was rejected: ". For any other finding it is empty.
func (f Finding) Message() string {
	if f.Severity != Rejection {
		return ""
	}
	if shortage, ok := f.Evidence.(Shortage); ok && f.message == "" {
		return shortage.kubeletMessage()
	}
	return f.message
}

// Description returns, for a Rejection by one of the scheduler's filters, that
// filter's words, around which the kubelet builds its message. For any other
// finding it is the Message.
func (f Finding) Description() string {
	if f.description != "" && f.Severity == Rejection {
		return f.description
	}
	return f.Message()
}

// String explains the finding in a sentence.
func (f Finding) String() string {
	if f.Evidence == nil {
		return f.Check + ": " + f.Message()
	}
	return f.Check + ": " + f.Evidence.String()
}

// Note is evidence that needs no more than a sentence.
type Note struct {
	// Field is the path of the pod's field that the note is about, if any.
	Field string `json:"field,omitempty"`
	Text  string `json:"text"`
}

func (n Note) String() string { return n.Text }

// rejectPredicate words a rejection as the kubelet does for the scheduler's filters.
func rejectPredicate(name, description string, evidence Evidence) Finding {
	finding := Reject(name, "Predicate "+name+" failed: "+description, evidence)
	finding.description = description
	return finding
}
