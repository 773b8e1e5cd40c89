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

// Resize judges each manifest as a resize of the running pod of its name.
func (s *Simulator) Resize(manifests []objects.Manifest) ([]Outcome, error) {
	return eachPod(manifests, "be resized in place", s.decoded, func(sub *subject) (Outcome, error) {
		manifest, notes := sub.pod, sub.notes
		running := s.runningPod(manifest)
		if running == nil || footprint.IsFinished(running) {
			return Outcome{}, fmt.Errorf("metadata.name: the state has no running pod %s to resize", s.nameOf(manifest))
		}
		i, ok := s.byName[running.Spec.NodeName]
		if !ok {
			return Outcome{}, fmt.Errorf("%s is on no Node of the state (its nodeName is %q)", s.nameOf(manifest), running.Spec.NodeName)
		}
		node := s.nodes[i]
		try := func(manifest *v1.Pod) Result {
			stored := prepare.Outcome{Refusal: sub.refusal}
			if sub.refusal == nil {
				stored = s.api.Resize(running, manifest, node.Kubelet.Node())
			}
			if stored.Pod == nil {
				r := s.stopped(s.nameOf(manifest), stored, APIServer, notes)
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
		if r.Verdict != lifecycle.Reject {
			s.nodes[i] = node.After(&r)
		}
		return Outcome{Results: []Result{r}}, nil
	})
}

// decodeFunc is what the API server or a kubelet makes of a manifest's fields.
type decodeFunc func(objects.Manifest) ([]predicates.Finding, *prepare.Refusal)

func eachPod(manifests []objects.Manifest, role string, decode decodeFunc, judge func(*subject) (Outcome, error)) ([]Outcome, error) {
	outcomes := make([]Outcome, len(manifests))
	for i, manifest := range manifests {
		pod, ok := manifest.Object.(*v1.Pod)
		if !ok {
			return nil, fmt.Errorf("%s: kind: only a Pod can %s, not %s", manifest.Origin, role, objects.Describe(manifest.Object))
		}
		sub := subject{Manifest: manifest, pod: pod}
		sub.notes, sub.refusal = decode(manifest)
		outcome, err := judge(&sub)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", manifest.Origin, err)
		}
		outcomes[i] = outcome
	}
	settle(outcomes, nil)
	return outcomes, nil
}
