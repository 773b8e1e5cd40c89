package simulate

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/internal/release"
	"github.com/nodefit/nodefit/lifecycle"
	"github.com/nodefit/nodefit/predicates"
)

// Static judges each manifest as a static pod of every node in question.
func (s *Simulator) Static(manifests []objects.Manifest) ([]Outcome, error) {
	return eachPod(manifests, "be a static pod", func(manifest *v1.Pod, notes []predicates.Finding) (outcome Outcome, err error) {
		nodes, err := s.candidates("")
		if err != nil {
			return outcome, err
		}
		for _, i := range nodes {
			r, err := s.placeStatic(manifest, notes, i)
			if err != nil {
				return outcome, err
			}
			outcome.Results = append(outcome.Results, r)
		}
		if len(nodes) > 1 {
			outcome.Survey = groupByAnswer(outcome.Results)
		}
		return outcome, nil
	})
}

func (s *Simulator) placeStatic(manifest *v1.Pod, notes []predicates.Finding, i int) (Result, error) {
	node := s.nodes[i]
	facts := node.Kubelet.Facts()
	profile := release.For(node.Kubelet.KubeletVersion(), facts.FeatureGates)
	made := prepare.Static(manifest, node.Name(), profile, facts.Partitioned)
	if made.Pod == nil {
		r := stopped(s.nameOf(manifest)+"-"+node.Name(), made, Kubelet, notes)
		r.Node, r.KubeletVersion = node.Name(), node.Kubelet.KubeletVersion()
		return r, nil
	}
	if err := checkRange(made.Pod, profile); err != nil {
		return Result{}, err
	}
	node = node.Without(made.Pod)
	r := s.finish(s.judge(made.Pod, node), made, notes)
	r.Hint = hint(&r, func(changed *v1.Pod) Result {
		changed.Status.QOSClass = ""
		return s.judge(changed, node)
	})
	s.nodes[i] = node.After(&r)
	return r, nil
}

// Resize judges each manifest as a resize of the running pod of its name.
func (s *Simulator) Resize(manifests []objects.Manifest) ([]Outcome, error) {
	return eachPod(manifests, "be resized in place", func(manifest *v1.Pod, notes []predicates.Finding) (Outcome, error) {
		running := s.running(manifest)
		if running == nil || footprint.IsFinished(running) {
			return Outcome{}, fmt.Errorf("metadata.name: the state has no running pod %s to resize", s.nameOf(manifest))
		}
		i, ok := s.byName[running.Spec.NodeName]
		if !ok {
			return Outcome{}, fmt.Errorf("%s is on no Node of the state (its nodeName is %q)", s.nameOf(manifest), running.Spec.NodeName)
		}
		node := s.nodes[i]
		try := func(manifest *v1.Pod) Result {
			stored := s.api.Resize(running, manifest, node.Kubelet.Node())
			if stored.Pod == nil {
				r := stopped(s.nameOf(manifest), stored, APIServer, notes)
				r.Node, r.KubeletVersion = node.Name(), node.Kubelet.KubeletVersion()
				return r
			}
			return s.finish(FromDecision(s.pipeline.Resize(stored.Pod, node.Kubelet), node.Kubelet), stored, notes)
		}
		r := try(manifest)
		if r.Kubelet != nil {
			if err := checkRange(r.Kubelet.Pod, s.profile); err != nil {
				return Outcome{}, err
			}
		}
		r.Hint = hint(&r, try)
		if r.Verdict == lifecycle.Admit {
			s.nodes[i] = node.After(&r)
		}
		return Outcome{Results: []Result{r}}, nil
	})
}

func eachPod(manifests []objects.Manifest, role string, judge func(*v1.Pod, []predicates.Finding) (Outcome, error)) ([]Outcome, error) {
	outcomes := make([]Outcome, len(manifests))
	for i, manifest := range manifests {
		pod, ok := manifest.Object.(*v1.Pod)
		if !ok {
			return nil, fmt.Errorf("%s: kind: only a Pod can %s, not %s", manifest.Origin, role, objects.Describe(manifest.Object))
		}
		outcome, err := judge(pod, inputWarnings(manifest.Warnings))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", manifest.Origin, err)
		}
		outcomes[i] = outcome
	}
	settle(outcomes, nil)
	return outcomes, nil
}
