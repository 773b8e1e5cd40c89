package predicates

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/nodestate"
)

// HostPorts refuses a pod that wants a host port which another pod reserves.
// Only app containers and, from 1.33.6, sidecars count. The kubelet goes by
// the specs alone, and never looks at the host's sockets.
const HostPorts Stock = "HostPorts"

var hostPortsCheck = Check{Name: HostPorts.Name(), Run: checkHostPorts,
	Needs:   []nodestate.Source{nodestate.SourcePods, nodestate.SourceStaticPods},
	Applies: func(in Input) bool { return footprint.HasHostPorts(in.Pod) }}

// PortConflict is the evidence that a host port is taken.
type PortConflict struct {
	// Container and Port are the pod's own.
	Container string               `json:"container"`
	Port      v1.ContainerPort     `json:"port"`
	Holder    nodestate.PortHolder `json:"holder"`
}

func (c PortConflict) String() string {
	wanted, held := words.Port(c.Port), words.Port(c.Holder.Port)
	text := fmt.Sprintf("%s is held by %s, container %s", wanted, footprint.Name(c.Holder.Pod), c.Holder.Container)
	if held != wanted {
		text += ", as " + held
	}
	return text
}

func checkHostPorts(in Input) []Finding {
	var findings []Finding
	held := in.State.HostPorts()
	for container, port := range footprint.RulesOf(in.profile()).HostPorts(in.Pod) {
		i, _ := slices.BinarySearchFunc(held, port.HostPort, func(h nodestate.PortHolder, number int32) int {
			return cmp.Compare(h.Port.HostPort, number)
		})
		for ; i < len(held) && held[i].Port.HostPort == port.HostPort; i++ {
			if footprint.PortsClash(port, &held[i].Port) {
				findings = append(findings, rejectPredicate(ReasonNodePorts, "node(s) didn't have free ports for the requested pod ports",
					PortConflict{Container: container.Name, Port: *port, Holder: held[i]}))
			}
		}
	}
	return findings
}
