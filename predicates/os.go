package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// OSLabel refuses a pod whose own label kubernetes.io/os names another
// operating system than the kubelet's. A nodeSelector with that key is a matter
// for NodeAffinity.
const OSLabel Stock = "OSLabel"

var osLabelCheck = Check{Name: OSLabel.Name(), Run: checkOSLabel,
	Applies: func(in Input) bool { _, ok := in.Pod.Labels[v1.LabelOSStable]; return ok }}

// OSField refuses a pod whose spec.os names another operating system than the
// kubelet's.
const OSField Stock = "OSField"

var osFieldCheck = Check{Name: OSField.Name(), Run: checkOSField,
	Applies: func(in Input) bool { return in.Pod.Spec.OS != nil }}

func checkOSLabel(in Input) []Finding {
	wanted := v1.OSName(in.Pod.Labels[v1.LabelOSStable])
	if wanted == in.State.OS() {
		return nil
	}
	return []Finding{Reject(ReasonPodOSSelectorNodeLabelDoesNotMatch,
		"Failed to admit pod as the `kubernetes.io/os` label doesn't match node label",
		Note{Field: "metadata.labels", Text: fmt.Sprintf("the pod is labelled %s=%s, and the node runs %s", v1.LabelOSStable, wanted, in.State.OS())})}
}

func checkOSField(in Input) []Finding {
	wanted := in.Pod.Spec.OS.Name
	if wanted == in.State.OS() {
		return nil
	}
	return []Finding{Reject(ReasonPodOSNotSupported,
		"Failed to admit pod as the OS field doesn't match node OS",
		Note{Field: "spec.os.name", Text: fmt.Sprintf("the pod is for %s, and the node runs %s", wanted, in.State.OS())})}
}
