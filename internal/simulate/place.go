package simulate

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/footprint"
	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/prepare"
	"github.com/nodefit/nodefit/lifecycle"
)

// Outcome is what becomes of one manifest.
type Outcome struct {
	// Workload is a name such as "deployment/web" in Namespace, or "" for a Pod.
	Workload, Namespace string
	// Results has one entry for each pod, of which Placed are admitted.
	Results []Result
	Placed  int
	// Replaces counts the running pods that were taken away first.
	Replaces int
	// Survey groups the nodes by their answer to the first pod. It is nil if only
	// one node was in question.
	Survey []Group
	// Surge is set for a rollout that adds pods beside the running ones.
	Surge *Surge
	// MaxReplicas is set if asked for.
	MaxReplicas *Count
}

// Surge is how the extra pods of a rollout fare while the old ones still run.
type Surge struct {
	Wanted int
	Count
}

// Count is a number of pods that fit.
type Count struct {
	Fit int
	// Limit is the result of the first pod that does not, if there is one.
	Limit *Result
}

// Place admits the manifests' pods one after another. Running pods that they
// replace leave first. An error means bad input, and names its place.
func (s *Simulator) Place(ctx context.Context, manifests []objects.Manifest) ([]Outcome, error) {
	subjects, err := s.subjects(manifests)
	if err != nil {
		return nil, err
	}
	today := s.fork()
	outcomes := make([]Outcome, len(subjects))
	for i := range subjects {
		outcomes[i].Replaces = s.remove(subjects[i].replaces)
	}
	for i := range subjects {
		if err := s.placeSubject(ctx, &subjects[i], today, &outcomes[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", subjects[i].Origin, err)
		}
	}
	return outcomes, nil
}

// remove takes pods off their nodes, and returns how many of them counted.
func (s *Simulator) remove(pods []*v1.Pod) (removed int) {
	for _, pod := range pods {
		if i, ok := s.byName[pod.Spec.NodeName]; ok && !footprint.IsFinished(pod) {
			before := s.nodes[i].Kubelet.Used(v1.ResourcePods)
			s.nodes[i] = s.nodes[i].Without(pod)
			removed += int(before - s.nodes[i].Kubelet.Used(v1.ResourcePods))
		}
	}
	return removed
}

func (s *Simulator) placeSubject(ctx context.Context, sub *subject, today *Simulator, outcome *Outcome) error {
	first := sub.replica(0)
	nodes, err := s.candidates(first.Spec.NodeName)
	if err != nil {
		return err
	}
	if err := checkRange(s.api.Create(first).Pod, s.profile); err != nil {
		return err
	}
	replicas := 1
	if w := sub.workload; w != nil {
		outcome.Workload, outcome.Namespace, replicas = w.String(), w.Namespace, w.Replicas
	}
	if s.options.MaxReplicas && !sub.perNode() {
		replicas = max(replicas, 1)
		outcome.MaxReplicas = new(s.fork().count(ctx, sub, nodes, 0, prepare.MaxReplicas))
	}
	if sub.workload != nil && outcome.Replaces > 0 && sub.workload.Surge() > 0 {
		outcome.Surge = today.fork().surge(ctx, sub, nodes)
	}

	if sub.perNode() {
		outcome.Results = s.placeDaemons(sub, nodes, "")
	} else {
		outcome.Results, outcome.Survey = s.placeReplicas(ctx, sub, nodes, replicas)
	}
	if sub.perNode() && len(outcome.Results) > 1 {
		outcome.Survey = groupByAnswer(outcome.Results)
	}
	outcome.Placed = countOf(outcome.Results).Fit
	return ctx.Err()
}

func (s *Simulator) placeReplicas(ctx context.Context, sub *subject, nodes []int, replicas int) (results []Result, survey []Group) {
	spreader := s.newSpreader(sub, nodes)
	for i := 0; i < replicas && ctx.Err() == nil; i++ {
		results = append(results, spreader.next(i))
	}
	return results, spreader.survey
}

// count places replicas, numbered from first, until one does not fit.
func (s *Simulator) count(ctx context.Context, sub *subject, nodes []int, first, most int) (count Count) {
	spreader := s.newSpreader(sub, nodes)
	for ; count.Fit < most && ctx.Err() == nil; count.Fit++ {
		if r := spreader.next(first + count.Fit); r.Verdict != lifecycle.Admit {
			count.Limit = &r
			break
		}
	}
	return count
}

func (s *Simulator) surge(ctx context.Context, sub *subject, nodes []int) *Surge {
	if sub.perNode() {
		results := s.placeDaemons(sub, nodes, "-next")
		return &Surge{Wanted: len(results), Count: countOf(results)}
	}
	wanted := sub.workload.Surge()
	return &Surge{Wanted: wanted, Count: s.count(ctx, sub, nodes, sub.workload.Replicas, wanted)}
}

// placeDaemons gives each node that the DaemonSet wants its own pod.
func (s *Simulator) placeDaemons(sub *subject, nodes []int, nameSuffix string) (results []Result) {
	hinted := map[string]bool{}
	for _, i := range nodes {
		if !sub.workload.Wants(s.nodes[i].Kubelet.Node(), s.profile) {
			continue
		}
		manifest := sub.workload.DaemonPod(s.nodes[i].Name())
		manifest.Name += nameSuffix
		r := s.submit(manifest, s.api.Create(manifest), sub.Warnings, i)
		if r.Verdict == lifecycle.Reject && !hinted[r.Reason] {
			hinted[r.Reason], r.Hint = true, s.hintFor(&r, i)
		}
		s.nodes[i] = s.nodes[i].After(&r)
		results = append(results, r)
	}
	return results
}

// submit returns what becomes of a manifest, given what the API server made of it.
func (s *Simulator) submit(manifest *v1.Pod, created prepare.Outcome, warnings []string, node int) Result {
	if created.Pod == nil {
		r := stopped(s.nameOf(manifest), created, APIServer, warnings)
		r.Node, r.KubeletVersion = s.nodes[node].Name(), s.nodes[node].Kubelet.KubeletVersion()
		return r
	}
	return s.finish(s.judge(withNewUID(created.Pod, s.nodes[node]), s.nodes[node]), created, warnings)
}

func countOf(results []Result) (count Count) {
	for i := range results {
		if results[i].Verdict == lifecycle.Admit {
			count.Fit++
		}
	}
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Verdict != lifecycle.Admit }); i >= 0 {
		count.Limit = &results[i]
	}
	return count
}
