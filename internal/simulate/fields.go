package simulate

import (
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/note"
	"github.com/nodefit/nodefit/predicates"
)

// decidesAdmission matches the paths of structs whose every field is likely to bear on admission.
var decidesAdmission = regexp.MustCompile(`\b(resources|ports|tolerations|affinity|overhead|resizePolicy|sysctls|os)\b[^ ]*\.`)

// decoded returns what the API server makes of a manifest's type and fields, as
// kubectl apply has it check them: findings, and its refusal if there is one.
func (s *Simulator) decoded(m objects.Manifest) (findings []predicates.Finding, refusal *prepare.Refusal) {
	var refused []string
	for _, doubt := range m.Doubts {
		n := note.Newf(note.LikelySlip, "%s", doubt)
		switch later := doubt.Kind == objects.Unknown && s.laterRelease; {
		case doubt.Kind == objects.Unread && s.laterRelease:
			continue
		case later && decidesAdmission.MatchString(doubt.Path):
			n = note.Newf(note.Unmodelled, "%s may be a field of this cluster's release, which is later than the API that nodefit is built with", doubt.Path)
		case later:
			n = note.Newf(note.LaterField, "%s is taken to be a field of this cluster's later release, with no bearing on admission", doubt.Path)
		case doubt.Kind != objects.Slip:
			n = note.Newf(note.UnknownField, "%s: %s", m.Origin, doubt)
		}
		finding := noted(InputCheck, n, s.options.Accepted)
		if n.Code == note.UnknownField && finding.Severity == predicates.Unknown {
			finding.Severity, refused = predicates.Warning, append(refused, fmt.Sprintf("unknown field %q", doubt.Path))
		}
		findings = append(findings, finding)
	}
	switch kind := m.Object.GetObjectKind().GroupVersionKind(); {
	case m.Unserved != "":
		refusal = &prepare.Refusal{Reason: metav1.StatusReasonNotFound, Message: m.Unserved}
	case refused != nil:
		refusal = &prepare.Refusal{Reason: metav1.StatusReasonBadRequest, Message: fmt.Sprintf(
			"%s in version %q cannot be handled as a %[1]s: strict decoding error: %[3]s", kind.Kind, kind.Version, strings.Join(refused, ", "))}
	}
	return findings, refusal
}

// decodedStatic is decoded for a kubelet, which drops the fields that it does not know.
func (s *Simulator) decodedStatic(m objects.Manifest) (findings []predicates.Finding, refusal *prepare.Refusal) {
	for _, doubt := range m.Doubts {
		n := note.Newf(note.LikelySlip, "%s", doubt)
		if doubt.Kind == objects.Unread && s.laterRelease {
			continue
		}
		if doubt.Kind != objects.Slip {
			n.Text = doubt.Path + ": the kubelet drops this " + doubt.Problem
		}
		findings = append(findings, noted(InputCheck, n, s.options.Accepted))
	}
	if m.Unserved != "" {
		refusal = &prepare.Refusal{Reason: metav1.StatusReasonInvalid, Message: m.Unserved}
	}
	return findings, refusal
}

// checkSupport refuses manifests among which is a Namespace, LimitRange or class
// that kubectl apply would refuse.
func (s *Simulator) checkSupport() error {
	for _, n := range s.options.NotesOn("") {
		mistaken := n.Code == note.UnknownField || n.Code == note.LaterField && !s.laterRelease
		if mistaken && !s.options.Accepted.Has(note.UnknownField) {
			return fmt.Errorf("%s\nkubectl apply refuses that; to go on without the field, assume %s", n.Text, note.UnknownField)
		}
	}
	return nil
}
