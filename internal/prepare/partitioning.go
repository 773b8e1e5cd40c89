package prepare

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefit/nodefit/managed"
)

// openShift reports whether the API server has the partitioning plugin, and in what kind of cluster.
func (s *APIServer) openShift() (cluster managed.Cluster, ok bool) {
	switch infra := s.infrastructure; {
	case infra == nil:
		return managed.Partitioned, s.options.Partitioned
	case infra.EmptyStatus:
		return managed.EmptyStatus, true
	case infra.CPUPartitioning == "AllNodes" && infra.ControlPlaneTopology+infra.InfrastructureTopology != "":
		return managed.Partitioned, true
	default:
		return managed.Unpartitioned, true
	}
}

func (r request) partition() error {
	cluster, ok := r.openShift()
	if !ok {
		r.noteUnseenPartitioning()
		return nil
	}
	mutated, err := managed.MutatePod(r.pod, r.namespaces[r.pod.Namespace], cluster)
	if apierrors.IsNotFound(err) && len(r.namespaces) == 0 {
		return &Missing{
			Message: fmt.Sprintf("namespace %s decides whether the pod's cpu is partitioned, and the state has no Namespaces", r.pod.Namespace),
			Command: "kubectl get namespaces -o yaml",
		}
	}
	if err != nil {
		return err
	}
	r.adoptRewrite(mutated)
	return nil
}

func (r request) enforcePartitioning() error {
	if _, ok := r.openShift(); !ok {
		return nil
	}
	return managed.ValidatePod(r.pod, r.namespaces[r.pod.Namespace])
}

// adoptRewrite replaces the pod with what workload partitioning made of it.
func (d *draft) adoptRewrite(rewritten *v1.Pod) {
	before := containers(d.pod)
	for i, c := range containers(rewritten) {
		old := before[i].Resources.Requests
		if !has(old, v1.ResourceCPU) || has(c.Resources.Requests, v1.ResourceCPU) {
			continue
		}
		for _, name := range sortedKeys(only(c.Resources.Requests, managed.IsCoresResource)) {
			d.changed(stepWorkloadPartitioning, "%s: requests.cpu %s became %s %s", c, amount(old, v1.ResourceCPU), name, amount(c.Resources.Requests, name))
		}
	}
	for _, key := range sortedKeys(d.pod.Annotations) {
		if _, kept := rewritten.Annotations[key]; !kept {
			d.changed(stepWorkloadPartitioning, "annotation %s was removed", key)
		}
	}
	if warning := rewritten.Annotations[managed.WarningAnnotation]; warning != d.pod.Annotations[managed.WarningAnnotation] {
		d.changed(stepWorkloadPartitioning, "%s", warning)
	}
	d.pod = rewritten
}
