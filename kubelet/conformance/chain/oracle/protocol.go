// Package oracle wires upstream's admission handlers together as a kubelet does.
// It imports nothing of nodefit, and all but release.go compiles against every
// supported release.
package oracle

import (
	"encoding/gob"
	"errors"
	"io"
)

// Question is one admission or resize. API objects are in protobuf, as a
// kubelet receives them, so that any release's types can read them.
type Question struct {
	Gates map[string]bool
	Node  []byte
	// Pods are the active pods, and Allocated those that have been admitted, as
	// they were then. If Pod is among them, the question is about its resize.
	Pods, Allocated [][]byte
	Pod             []byte

	AllowedUnsafeSysctls                  []string
	CPUManagerPolicy, MemoryManagerPolicy string
	CgroupVersion                         int
	// AppArmor can be false only on a host that lacks it.
	AppArmor bool
	// UnreservedMilliCPU and UnreservedMemory are capacity less the reservations.
	UnreservedMilliCPU, UnreservedMemory int64
}

// Answer is what the kubelet does.
type Answer struct {
	// Verdict is one of the constants below, Deferred or Infeasible.
	Verdict string
	// Reason is empty for a resize, since the pod's condition has none but the verdict.
	Reason, Message string
	Victims         []string
}

// The verdicts that are no API constants.
const (
	Admitted = "admit"
	Rejected = "reject"
	Accepted = "accepted"
	Ignored  = "ignored"
)

// Description is what an oracle says of its release and host.
type Description struct {
	Version  string
	Gates    map[string]Gate
	AppArmor bool
}

// Gate is a feature gate's declaration.
type Gate struct {
	Default, Locked, Alpha bool
	Needs                  []string
}

// Serve writes the Description, and then an Answer for each Question, in gob.
func Serve(in io.Reader, out io.Writer) error {
	questions, answers := gob.NewDecoder(in), gob.NewEncoder(out)
	if err := answers.Encode(Describe()); err != nil {
		return err
	}
	for {
		var q Question
		if err := questions.Decode(&q); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer, err := Ask(q)
		if err != nil {
			return err
		}
		if err := answers.Encode(answer); err != nil {
			return err
		}
	}
}
