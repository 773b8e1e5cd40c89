package predicates

import (
	"strings"

	v1 "k8s.io/api/core/v1"
)

// Shutdown refuses every pod, critical ones too, while a graceful node shutdown
// is under way. The Node shows that only in its Ready condition's message.
const Shutdown Stock = "Shutdown"

var shutdownCheck = Check{Name: Shutdown.Name(), Needs: needsNode, Run: checkShutdown}

func checkShutdown(in Input) []Finding {
	conditions := in.State.Node().Status.Conditions
	for i := range conditions {
		if c := &conditions[i]; c.Type == v1.NodeReady && strings.Contains(c.Message, "node is shutting down") {
			return []Finding{Reject(ReasonNodeShutdown, "Pod was rejected as the node is shutting down.",
				Note{Text: "the node's Ready condition says: " + c.Message})}
		}
	}
	return nil
}
