package simulate

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/nodefit/nodefit/internal/objects"
	"github.com/nodefit/nodefit/internal/prepare"
)

// Add counts the manifests' pods against the first node, whether they fit or
// not, in place of the running pods that they replace. The outcomes hold what
// the kubelet would have said. It is an error if the API server stores no pod.
func (s *Simulator) Add(manifests []objects.Manifest) ([]Outcome, error) {
	subjects, err := s.subjects(manifests)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(subjects))
	for i := range subjects {
		s.remove(subjects[i].replaces)
		outcomes[i].Replaces = len(subjects[i].replaces)
	}
	for i := range subjects {
		for _, manifest := range s.podsOnFirstNode(&subjects[i]) {
			r, err := s.add(s.create(&subjects[i], manifest))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", subjects[i].Origin, err)
			}
			outcomes[i].Results = append(outcomes[i].Results, r)
		}
	}
	return outcomes, nil
}

func (s *Simulator) podsOnFirstNode(sub *subject) (manifests []*v1.Pod) {
	switch node := s.nodes[0].Kubelet.Node(); {
	case sub.workload == nil:
		manifests = append(manifests, sub.pod)
	case !sub.perNode():
		for i := range sub.workload.Replicas {
			manifests = append(manifests, sub.replica(i))
		}
	case sub.workload.Wants(node, s.profile):
		manifests = append(manifests, sub.workload.DaemonPod(node.Name))
	}
	return manifests
}

func (s *Simulator) add(created prepare.Outcome) (Result, error) {
	if created.Refusal != nil {
		return Result{}, fmt.Errorf("the API server refuses it: %s", created.Refusal.Message)
	}
	if created.Missing != nil {
		return Result{}, created.Missing
	}
	if err := checkRange(created.Pod, s.profile); err != nil {
		return Result{}, err
	}
	node := s.nodes[0]
	d := s.pipeline.Admit(withNewUID(created.Pod, node), node.Kubelet)
	s.nodes[0] = Node{node.Kubelet.Counting(d.Pod), node.Scheduler.Counting(d.Pod)}
	// Whatever the verdict, the pod takes its CPUs and devices if there are any.
	if holdings := d.Placement().After; holdings != nil {
		s.nodes[0].Kubelet = s.nodes[0].Kubelet.WithHoldings(holdings)
	}
	return FromDecision(d, node.Kubelet), nil
}
