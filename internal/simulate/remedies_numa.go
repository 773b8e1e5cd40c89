package simulate

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/predicates"
)

// pinLess lowers the demand of the container that the managers could not place.
func pinLess(pod *v1.Pod, misalignment predicates.Misalignment) (remedy, bool) {
	container := misalignment.Container
	if container == "" && len(pod.Spec.Containers) == 1 && len(pod.Spec.InitContainers) == 0 {
		container = pod.Spec.Containers[0].Name
	}
	i := slices.IndexFunc(misalignment.Demands, func(d predicates.Demand) bool { return d.Short && d.WouldFit > 0 })
	if i < 0 || container == "" {
		return remedy{}, false
	}
	name, amount := misalignment.Demands[i].Resource, misalignment.Demands[i].WouldFit
	if name == v1.ResourceCPU {
		amount *= 1000
	} else if footprint.IsBytes(name) {
		amount = footprint.Amount(name, resource.MustParse(words.Amount(name, amount)))
	}
	for c := range footprint.Containers(&pod.Spec) {
		if c.Name == container {
			setRequest(&c.Resources, name, amount)
		}
	}
	return remedy{topic: container + "/" + string(name), text: fmt.Sprintf("give container %s %s", container, strings.TrimPrefix(atMost(name, amount), "at most "))}, true
}
