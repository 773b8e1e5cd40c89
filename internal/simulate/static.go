package simulate

import (
	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
)

// Static judges each manifest as a static pod of every node in question.
func (s *Simulator) Static(manifests []objects.Manifest) ([]Outcome, error) {
	return eachPod(manifests, "be a static pod", s.decodedStatic, func(sub *subject) (outcome Outcome, err error) {
		nodes, err := s.candidates("")
		if err != nil {
			return outcome, err
		}
		for _, i := range nodes {
			r, err := s.placeStatic(sub, i)
			if err != nil {
				return outcome, err
			}
			outcome.Results = append(outcome.Results, r)
		}
		if len(nodes) > 1 {
			outcome.Survey = groupByAnswer(outcome.Results)
		}
		s.doubtUnlistedNodes(&outcome, true)
		return outcome, nil
	})
}

// makeStatic returns what a node's kubelet makes of a static manifest.
func makeStatic(sub *subject, node Node) (prepare.Outcome, error) {
	if sub.refusal != nil {
		return prepare.Outcome{Refusal: sub.refusal}, nil
	}
	facts := node.Kubelet.Facts()
	profile := release.For(node.Kubelet.KubeletVersion(), facts.FeatureGates)
	made := prepare.Static(sub.pod, node.Name(), profile, facts.Partitioned)
	return made, checkRange(made.Pod, profile)
}

func (s *Simulator) placeStatic(sub *subject, i int) (Result, error) {
	node, manifest, notes := s.nodes[i], sub.pod, sub.notes
	made, err := makeStatic(sub, node)
	if err != nil {
		return Result{}, err
	}
	if made.Pod == nil {
		r := s.stopped(s.nameOf(manifest)+"-"+node.Name(), made, Kubelet, notes)
		r.Node, r.KubeletVersion = node.Name(), node.Kubelet.KubeletVersion()
		return r, nil
	}
	node = node.Without(made.Pod)
	r := s.finish(s.judge(made.Pod, node), made, notes)
	r.Hint = hint(&r, func(changed *v1.Pod) Result {
		changed.Status.QOSClass = ""
		return s.finish(s.judge(changed, node), prepare.Outcome{}, nil)
	})
	s.nodes[i] = node.After(&r)
	return r, nil
}
