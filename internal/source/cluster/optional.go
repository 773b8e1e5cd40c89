package cluster

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodefit/nodefit/internal/source/files"
	"github.com/nodefit/nodefit/internal/words"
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

func (r *reader) optionalReads() []optionalRead {
	var reads []optionalRead
	c, set := r.client, r.set
	// On a node, the pinning file says what the Infrastructure would.
	if !r.AsKubelet {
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
		reads = append(reads, listInto(c, &set.Deployments, apps, "deployments"), listInto(c, &set.ReplicaSets, apps, "replicasets"),
			listInto(c, &set.StatefulSets, apps, "statefulsets"), listInto(c, &set.DaemonSets, apps, "daemonsets"),
			listInto(c, &set.Jobs, batch, "jobs"), listInto(c, &set.CronJobs, batch, "cronjobs"))
	}
	return reads
}

// events keeps those about pods and nodes, less what other nodes reported.
func (r *reader) events(ctx context.Context) error {
	var all []*v1.Event
	for _, kind := range []string{"Pod", "Node"} {
		events, err := list[v1.Event](ctx, r.client, collection{apiVersion: "v1", resource: "events", selector: "involvedObject.kind=" + kind})
		if err != nil {
			return err
		}
		all = append(all, events...)
	}
	r.set.Events = slices.DeleteFunc(all, func(e *v1.Event) bool {
		return r.Node != "" && e.Source.Host != "" && e.Source.Host != r.Node && e.InvolvedObject.Name != r.Pod
	})
	return nil
}

func (r *reader) infrastructure(ctx context.Context) error {
	const group = "/apis/config.openshift.io/v1"
	// Every user may read discovery, so other clusters refuse nothing.
	if _, err := r.client.get(ctx, group, nil); apierrors.IsNotFound(err) {
		return nil
	}
	body, err := r.client.get(ctx, group+"/infrastructures/cluster", nil)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	set, _, err := files.Reader{Stdin: bytes.NewReader(body)}.State(ctx, "-")
	if err == nil {
		r.set.Infrastructure = set.Infrastructure
	}
	return err
}

// assumptions names together the reads that failed for one cause.
func assumptions(reads []optionalRead, failures []error) []string {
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
	var notes []string
	for _, cause := range causes {
		notes = append(notes, fmt.Sprintf("there are no %s: they could not be read (%s)", words.List(failed[cause]), cause))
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
