package predicates

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/restartallcontainers"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/usernamespaceshostnetwork"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/volumebindmountoptions"

	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/internal/words"
)

// DeclaredFeatures refuses a pod that needs a feature which the kubelet knows
// of but does not list in the Node's status.declaredFeatures.
const DeclaredFeatures Stock = "DeclaredFeatures"

var declaredFeaturesCheck = Check{Name: DeclaredFeatures.Name(), Needs: needsNode, Run: checkDeclaredFeatures,
	Applies: func(in Input) bool { return len(neededFeatures(in)) > 0 }}

func neededFeatures(in Input) []string {
	profile := in.profile()
	if !profile.Enabled(release.NodeDeclaredFeatures) {
		return nil
	}
	var needed []string
	pod := &nodedeclaredfeatures.PodInfo{Spec: &in.Pod.Spec, Status: &in.Pod.Status}
	if restartallcontainers.Feature.InferForScheduling(pod) {
		needed = append(needed, restartallcontainers.Feature.Name())
	}
	if profile.Does(release.DeclaresUserNamespacesHostNetwork) && usernamespaceshostnetwork.Feature.InferForScheduling(pod) {
		needed = append(needed, usernamespaceshostnetwork.Feature.Name())
	}
	if profile.Does(release.DeclaresBindMountOptions) && volumebindmountoptions.Feature.InferForScheduling(pod) {
		needed = append(needed, volumebindmountoptions.Feature.Name())
	}
	return needed
}

func checkDeclaredFeatures(in Input) []Finding {
	declared := in.State.Node().Status.DeclaredFeatures
	missing := slices.DeleteFunc(neededFeatures(in), func(name string) bool { return slices.Contains(declared, name) })
	if len(missing) == 0 {
		return nil
	}
	needsFirst := func(pod *v1.Pod) bool {
		return slices.Contains(neededFeatures(Input{Pod: pod, State: in.State}), missing[0])
	}
	return in.withGate(release.NodeDeclaredFeatures, runs(missing[0], needsFirst), Reject(ReasonPodFeatureUnsupported,
		"Pod requires node features that are not available: "+strings.Join(missing, ", "),
		Note{Text: "the pod needs " + words.List(missing) + ", which the Node's status.declaredFeatures does not list"}))
}
