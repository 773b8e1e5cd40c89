package cluster

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefit/nodefit/internal/words"
	"github.com/nodefit/nodefit/note"
)

// optionalRead is a read that an answer can do without.
type optionalRead struct {
	what string
	// forKubelets means that the Node authorizer permits it.
	forKubelets bool
	run         func(context.Context) error
}

func listInto[T any, P objectPointer[T]](c client, into *[]P, apiVersion, resource string) optionalRead {
	return optionalRead{what: resource, run: func(ctx context.Context) (err error) {
		*into, err = list[T, P](ctx, c, collection{apiVersion: apiVersion, resource: resource})
		return err
	}}
}

// workloadsInto needs no note if it reads one namespace only: a pod's answer
// says for itself that its owner is missing.
func workloadsInto[T any, P objectPointer[T]](r *reader, into *[]P, apiVersion, resource string) optionalRead {
	return optionalRead{what: resource, run: func(ctx context.Context) (err error) {
		*into, _, err = listWidest[T, P](ctx, r, collection{apiVersion: apiVersion, resource: resource})
		return err
	}}
}

func (r *reader) optionalReads() []optionalRead {
	var reads []optionalRead
	c, set := r.client, r.set
	// On a node, the pinning file says what the Infrastructure would.
	if !r.AsKubelet && r.nodesRefused == nil {
		reads = append(reads, optionalRead{what: "OpenShift's infrastructures", run: r.infrastructure})
	}
	if r.Classes {
		runtimeClasses := listInto(c, &set.RuntimeClasses, "node.k8s.io/v1", "runtimeclasses")
		runtimeClasses.forKubelets = true
		reads = append(reads, listInto(c, &set.Namespaces, "v1", "namespaces"), listInto(c, &set.LimitRanges, "v1", "limitranges"),
			listInto(c, &set.PriorityClasses, "scheduling.k8s.io/v1", "priorityclasses"), runtimeClasses)
	}
	if r.Events {
		reads = append(reads, optionalRead{what: "events", run: r.events})
	}
	if r.Workloads {
		apps, batch := appsv1.SchemeGroupVersion.String(), batchv1.SchemeGroupVersion.String()
		reads = append(reads, workloadsInto(r, &set.Deployments, apps, "deployments"), workloadsInto(r, &set.ReplicaSets, apps, "replicasets"),
			workloadsInto(r, &set.StatefulSets, apps, "statefulsets"), workloadsInto(r, &set.DaemonSets, apps, "daemonsets"),
			workloadsInto(r, &set.Jobs, batch, "jobs"), workloadsInto(r, &set.CronJobs, batch, "cronjobs"))
	}
	return reads
}

// events keeps those about pods and nodes, less what other nodes reported.
func (r *reader) events(ctx context.Context) error {
	var all []*v1.Event
	for _, kind := range []string{"Pod", "Node"} {
		events, narrowed, err := listWidest[v1.Event](ctx, r, collection{apiVersion: "v1", resource: "events", selector: "involvedObject.kind=" + kind})
		if err != nil {
			return err
		}
		all, r.eventsNarrowed = append(all, events...), narrowed
	}
	r.set.Events = slices.DeleteFunc(all, func(e *v1.Event) bool {
		return r.Node != "" && e.Source.Host != "" && e.Source.Host != r.Node && e.InvolvedObject.Name != r.Pod
	})
	return nil
}

// failureNotes names together the reads that failed for one cause.
func failureNotes(reads []optionalRead, failures []error) (notes note.List) {
	var causes []string
	failed := map[string][]string{}
	for i, err := range failures {
		if err == nil {
			continue
		}
		cause := causeOf(err)
		if failed[cause] == nil {
			causes = append(causes, cause)
		}
		failed[cause] = append(failed[cause], reads[i].what)
	}
	for _, cause := range causes {
		notes.Add(note.Newf(note.ReadRefused, "there are no %s: they could not be read (%s)", words.List(failed[cause]), cause))
	}
	return notes
}

func isRefusal(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

func causeOf(err error) string {
	if isRefusal(err) {
		return "access was refused"
	}
	return words.Printable(fmt.Sprintf("%.300s", err))
}
