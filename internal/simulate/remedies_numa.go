package simulate

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/managers"
	"github.com/nodefit/nodefit/predicates"
)

// pinLess lowers the demand of the container that the managers could not place.
func pinLess(pod *v1.Pod, misalignment predicates.Misalignment) (remedy, bool) {
	container, alone := misalignment.Container, len(pod.Spec.Containers)+len(pod.Spec.InitContainers) == 1
	if container == "" && alone {
		container = pod.Spec.Containers[0].Name
	}
	i := slices.IndexFunc(misalignment.Demands, func(d predicates.Demand) bool { return d.Short && d.WouldFit > 0 })
	if i < 0 || container == "" {
		return remedy{}, false
	}
	name := misalignment.Demands[i].Resource
	request := managers.Requestable(name, misalignment.Demands[i].WouldFit)
	if request.IsZero() {
		return remedy{}, false
	}
	amount := footprint.Amount(name, *request)
	for c := range footprint.Containers(&pod.Spec) {
		if c.Name == container {
			setRequest(&c.Resources, name, amount)
		}
	}
	text, topic := strings.TrimPrefix(atMost(name, amount), "at most "), container+"/"+string(name)
	if footprint.IsBytes(name) {
		text = request.String() + " of " + string(name)
	}
	if alone {
		topic = string(name) // it replaces a remedy for the whole pod
	}
	return remedy{topic: topic, text: fmt.Sprintf("give container %s %s", container, text)}, true
}
