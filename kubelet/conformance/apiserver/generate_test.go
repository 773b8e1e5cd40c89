package apiserver

import (
	"flag"
	"math/rand/v2"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/nodefit/nodefit/kubelet/internal/draw"
)

var (
	cases = flag.Int("cases", 4000, "generated cases; resizes and static pods get half as many")
	seed  = flag.Uint64("seed", 1, "seed of the generated cases")
)

// generator makes one case. Most of its choices are valid, and each has a
// chance of being a mistake that depends on the case.
type generator struct {
	*rand.Rand
	mistakePercent int
}

func newGenerator(index int) generator {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, uint64(index)))}
	g.mistakePercent = draw.One(g, 0, 0, 0, 2, 5, 15)
	return g
}

func (g generator) mistake() bool { return draw.Chance(g, g.mistakePercent) }

// usually returns good, or by mistake one of the others.
func usually[T any](g generator, good T, bad ...T) T {
	if g.mistake() {
		return draw.One(g, bad...)
	}
	return good
}

// ladders hold valid amounts of each resource in rising order.
var ladders = map[v1.ResourceName][]string{
	v1.ResourceCPU:              {"0", "0.0001", "100m", "250m", "1", "1500m", "4", "32"},
	v1.ResourceMemory:           {"0", "1e6", "64Mi", "100M", "0.5Gi", "1Gi", "16Gi", "1Ei"},
	v1.ResourceEphemeralStorage: {"0", "1Gi", "10G"},
	"hugepages-2Mi":             {"0", "2Mi", "64Mi"},
	"example.com/gpu":           {"0", "1", "2"},
	"acme.io/fpga":              {"1", "1k"},
	"kubernetes.io/battery":     {"500m", "1"},
}

var (
	rareResources = []v1.ResourceName{v1.ResourceEphemeralStorage, "hugepages-2Mi", "example.com/gpu", "acme.io/fpga", "kubernetes.io/battery"}
	badResources  = []v1.ResourceName{"gpu", "pods", "storage", "requests.cpu", "requests.hugepages-2Mi", "requests.example.com/gpu", "a/b/c", "hugepages-x", "hugepages-0", "Not valid"}
)

// amounts returns two amounts of a resource, the smaller first.
func (g generator) amounts(name v1.ResourceName) (low, high resource.Quantity) {
	ladder, known := ladders[name]
	if !known {
		ladder = []string{"1", "1500m"}
	}
	i, j := g.IntN(len(ladder)), g.IntN(len(ladder))
	parse := func(text string) resource.Quantity {
		return resource.MustParse(usually(g, text, "-1", "1500m", "3Mi", "0"))
	}
	return parse(ladder[min(i, j)]), parse(ladder[max(i, j)])
}

func (g generator) requirements(rare ...v1.ResourceName) v1.ResourceRequirements {
	r := v1.ResourceRequirements{Requests: v1.ResourceList{}, Limits: v1.ResourceList{}}
	for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
		if low, high := g.amounts(name); draw.Chance(g, 70) {
			g.ask(r, name, low, high)
		}
	}
	if draw.Chance(g, 30) && (len(r.Requests)+len(r.Limits) > 0 || g.mistake()) {
		for _, name := range []v1.ResourceName{draw.One(g, rare...), draw.One(g, rare...)} {
			name = usually(g, name, append(badResources, rareResources...)...)
			low, high := g.amounts(name)
			if r.Limits[name] = high; g.mistake() {
				delete(r.Limits, name)
				g.ask(r, name, low, high)
			}
		}
	}
	return r
}

func (g generator) ask(r v1.ResourceRequirements, name v1.ResourceName, request, limit resource.Quantity) {
	switch g.IntN(3) {
	case 0:
		r.Requests[name] = request
	case 1:
		r.Limits[name] = limit
	default:
		r.Requests[name], r.Limits[name] = request, limit
	}
}

func (g generator) toleration() v1.Toleration {
	t := v1.Toleration{
		Key:      usually(g, draw.One(g, "", "team", "team", "example.com/gpu", v1.TaintNodeNotReady, v1.TaintNodeUnreachable, v1.TaintNodeMemoryPressure), "no spaces"),
		Operator: v1.TolerationOpExists,
		Effect:   usually(g, draw.One(g, "", v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute, v1.TaintEffectPreferNoSchedule), "Sometimes"),
	}
	if t.Key != "" && draw.Chance(g, 50) || g.mistake() {
		t.Operator = usually(g, draw.One(g, "", v1.TolerationOpEqual), v1.TolerationOpLt, v1.TolerationOpGt, v1.TolerationOpExists, "In")
		t.Value = usually(g, draw.One(g, "a", "7", ""), "no spaces", "007", "99999999999999999999")
	}
	if t.Effect == v1.TaintEffectNoExecute && draw.Chance(g, 50) || g.mistake() {
		t.TolerationSeconds = ptr.To(draw.One[int64](g, 60, 300, 900))
	}
	return t
}

func (g generator) selector() map[string]string {
	selector := map[string]string{}
	for range g.IntN(3) {
		selector[usually(g, draw.One(g, "zone", "disk"), "no spaces")] = usually(g, draw.One(g, "a", "a", "b"), "-")
	}
	return selector
}
