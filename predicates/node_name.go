package predicates

// NodeName refuses a pod that is bound to another node.
const NodeName Stock = "NodeName"

var nodeNameCheck = Check{Name: NodeName.Name(), Run: checkNodeName,
	Applies: func(in Input) bool { return in.Pod.Spec.NodeName != "" }}

func checkNodeName(in Input) []Finding {
	if in.Pod.Spec.NodeName == in.State.Node().Name {
		return nil
	}
	return []Finding{rejectPredicate(ReasonNodeName, "node(s) didn't match the requested node name",
		Note{Field: "spec.nodeName", Text: "the pod is bound to " + in.Pod.Spec.NodeName})}
}
