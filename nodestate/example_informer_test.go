package nodestate_test

import (
	"context"
	"fmt"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	cachetesting "k8s.io/client-go/tools/cache/testing"

	"github.com/nodefit/nodefit/nodestate"
)

// An informer's events keep a state current, while other goroutines load it and judge pods.
func Example_informer() {
	var current atomic.Pointer[nodestate.State]
	current.Store(nodestate.New(&v1.Node{}, nil, nodestate.Facts{}))
	changed := make(chan struct{})
	// One handler's calls come one at a time. A second informer would need a mutex here.
	publish := func(next *nodestate.State) {
		current.Store(next)
		changed <- struct{}{}
	}

	// A real source lists and watches the pods with spec.nodeName set to the node.
	source := cachetesting.NewFakeControllerSource()
	defer source.Shutdown()
	informer := cache.NewSharedInformer(source, &v1.Pod{}, 0)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { publish(current.Load().With(pod.(*v1.Pod))) },
		UpdateFunc: func(_, pod any) { publish(current.Load().With(pod.(*v1.Pod))) },
		DeleteFunc: func(pod any) {
			if missed, ok := pod.(cache.DeletedFinalStateUnknown); ok {
				pod = missed.Obj
			}
			publish(current.Load().Without(pod.(*v1.Pod)))
		},
	})
	if err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go informer.RunWithContext(ctx)

	job := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "job"}, Spec: v1.PodSpec{Containers: []v1.Container{{
		Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("3")}},
	}}}}
	source.Add(job.DeepCopy())
	<-changed
	fmt.Println("running:", current.Load().Used(v1.ResourceCPU))

	job.Status.Phase = v1.PodSucceeded
	source.Modify(job.DeepCopy())
	<-changed
	fmt.Println("succeeded:", current.Load().Used(v1.ResourceCPU))
	// Output:
	// running: 3000
	// succeeded: 0
}
