package predicates

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/apicompat"
	"github.com/nodefit/nodefit/internal/features"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
)

// DeclaredFeatures refuses a pod that needs a feature which the kubelet knows
// of but does not list in the Node's status.declaredFeatures.
const DeclaredFeatures Stock = "DeclaredFeatures"

var declaredFeaturesCheck = Check{Name: DeclaredFeatures.Name(), Needs: needsNode, Run: checkDeclaredFeatures,
	Applies: func(in Input) bool {
		needed, unread := neededFeatures(in)
		return len(needed)+len(unread) > 0
	}}

// neededFeatures also returns the fields that may need more.
func neededFeatures(in Input) (needed, unread []string) {
	profile := in.profile()
	if in.Operation == Resize && in.Allocated != nil && profile.Does(release.ChecksResizeFeatures) {
		return features.NeededToResize(in.Allocated, in.Pod, profile), nil
	}
	return features.NeededBy(in.Pod, profile), features.Unread(in.Pod, profile)
}

func checkDeclaredFeatures(in Input) (findings []Finding) {
	needed, unread := neededFeatures(in)
	if unread != nil {
		findings = append(findings, noted(note.UnreadField, "the pod sets "+words.List(unread)+", which nodefit cannot read, and the kubelet may lack the feature for that", ""))
	}
	missing := features.Missing(needed, in.State.Node())
	switch {
	case len(missing) == 0:
		return findings
	case !apicompat.DeclaredFeatures.IsLinked():
		return append(findings, noted(note.UnreadField, "the pod needs "+words.List(missing)+", and this program's k8s.io/api lacks the Node's status.declaredFeatures", ""))
	}
	needsFirst := func(pod *v1.Pod) bool { return slices.Contains(features.NeededBy(pod, in.profile()), missing[0]) }
	return append(findings, in.withGate(release.NodeDeclaredFeatures, runs(missing[0], needsFirst), Reject(ReasonPodFeatureUnsupported,
		"Pod requires node features that are not available: "+strings.Join(missing, ", "),
		Note{Text: "the pod needs " + words.List(missing) + ", which the Node's status.declaredFeatures does not list"}))...)
}
