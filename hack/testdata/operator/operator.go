// Package operator is the least that links controller-runtime as a real operator does.
package operator

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reconciler gives each ConfigMap its workers.
type Reconciler struct{ client.Client }

// SetupWithManager registers the controller.
func (r Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).For(&v1.ConfigMap{}).Complete(r)
}

// Reconcile creates the workers.
func (r Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.Create(ctx, workers(request.Name, 3)))
}

func workers(name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	worker := v1.Container{Name: "worker", Image: "example.com/worker"}
	worker.Resources.Requests = v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: v1.PodSpec{Containers: []v1.Container{worker}}},
		},
	}
}
