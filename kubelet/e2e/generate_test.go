package e2e

import (
	"fmt"
	"math/rand/v2"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/kubelet/internal/lab"
)

const gadget = "example.com/gadget"

// generatePod returns a pod for a node that has widgets, gadgets, the label
// zone=a and the taint team=a.
func generatePod(r *rand.Rand, serial int) *v1.Pod {
	oneIn := func(n int) bool { return r.IntN(n) == 0 }
	// No two pods ask for the same memory, which leaves no victim to chance.
	requests := []string{fmt.Sprintf("cpu=%dm", 1+r.IntN(3000)), fmt.Sprintf("memory=%dKi", 16384+serial)}
	isCritical := oneIn(10)
	if !isCritical {
		for _, request := range []string{widget + "=2", widget + "=7", gadget + "=1", gadget + "=5", "example.com/unlisted=1", cores + "=100", "memory=64Ti"} {
			if oneIn(12) {
				requests = append(requests, request)
			}
		}
		if oneIn(20) {
			requests = append(requests, widget+"=7", gadget+"=5")
		}
	}
	pod := lab.Pod(fmt.Sprint("generated-", serial), requests...)
	pod.Spec.Tolerations = []v1.Toleration{{Key: "team", Value: "a"}}
	if isCritical {
		critical(pod)
	}
	for _, trait := range traits(r) {
		if oneIn(trait.oneIn) {
			trait.give(pod)
		}
	}
	if !oneIn(10) {
		// A pod that waits for a volume counts in full, and costs no containers.
		pod.Spec.Volumes = []v1.Volume{{Name: "absent", VolumeSource: v1.VolumeSource{Secret: &v1.SecretVolumeSource{SecretName: "absent"}}}}
		pod.Spec.Containers[0].VolumeMounts = []v1.VolumeMount{{Name: "absent", MountPath: "/absent"}}
	}
	return pod
}

type trait struct {
	oneIn int
	give  func(*v1.Pod)
}

func traits(r *rand.Rand) []trait {
	pick := func(values ...string) string { return values[r.IntN(len(values))] }
	initContainer := func(name string, policy *v1.ContainerRestartPolicy) func(*v1.Pod) {
		return func(p *v1.Pod) {
			c := lab.Pod("", fmt.Sprintf("cpu=%dm", 1+r.IntN(4000))).Spec.Containers[0]
			c.Name, c.RestartPolicy = name, policy
			p.Spec.InitContainers = append(p.Spec.InitContainers, c)
		}
	}
	return []trait{
		{6, guaranteed},
		{6, initContainer("sidecar", new(v1.ContainerRestartPolicyAlways))},
		{6, initContainer("init", nil)},
		{3, hostPort(8080 + r.Int32N(2))},
		{12, func(p *v1.Pod) { p.Spec.Tolerations[0].Value = "b" }},
		{8, func(p *v1.Pod) { p.Spec.NodeSelector = map[string]string{"zone": pick("a", "b")} }},
		{15, func(p *v1.Pod) { p.Labels = map[string]string{v1.LabelOSStable: pick("linux", "windows")} }},
		{15, func(p *v1.Pod) { p.Spec.OS = &v1.PodOS{Name: v1.OSName(pick("linux", "windows"))} }},
		{8, func(p *v1.Pod) {
			term := v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{
				{Key: "zone", Operator: v1.NodeSelectorOperator(pick("In", "NotIn")), Values: []string{pick("a", "b")}},
			}}
			p.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}},
			}}
		}},
	}
}
