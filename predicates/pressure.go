package predicates

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
)

// NodePressure refuses pods while the node is short of memory, disk or process
// IDs. Critical pods pass. Under memory pressure alone, so does any pod that is
// not BestEffort or that tolerates the memory-pressure taint; tolerating disk or
// PID pressure does not help.
const NodePressure Stock = "NodePressure"

var nodePressureCheck = Check{Name: NodePressure.Name(), Needs: needsNode, Run: checkPressure}

func checkPressure(in Input) []Finding {
	pressures := pressuresOf(in.State.Node())
	if len(pressures) == 0 || footprint.IsCritical(in.Pod) {
		return nil
	}
	evidence := Note{Text: fmt.Sprintf("the node has %v, under which only critical pods are admitted", pressures)}
	if slices.Equal(pressures, []v1.NodeConditionType{v1.NodeMemoryPressure}) {
		taint := v1.Taint{Key: v1.TaintNodeMemoryPressure, Effect: v1.TaintEffectNoSchedule}
		if footprint.QOS(in.Pod, in.profile()) != v1.PodQOSBestEffort || in.tolerates(&taint) {
			return nil
		}
		evidence.Text = "the node has MemoryPressure, and the pod is BestEffort and does not tolerate " + taint.ToString()
	}
	return []Finding{Reject(ReasonEvicted, fmt.Sprintf("The node had condition: %v. ", pressures), evidence)}
}

// pressuresOf keeps the order of the Node's conditions. The kubelet's message
// lists them in any order.
func pressuresOf(node *v1.Node) []v1.NodeConditionType {
	var pressures []v1.NodeConditionType
	for i := range node.Status.Conditions {
		switch condition := &node.Status.Conditions[i]; condition.Type {
		case v1.NodeMemoryPressure, v1.NodeDiskPressure, v1.NodePIDPressure:
			if condition.Status == v1.ConditionTrue {
				pressures = append(pressures, condition.Type)
			}
		}
	}
	return pressures
}
